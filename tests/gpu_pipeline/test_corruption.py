"""A corrupt count, from any stage, must neither hang the GPU nor yield a wrong layer."""

from itertools import count

import pytest

from benchmarks.soups import random_soups
from tests.gpu_pipeline.expectations import as_bytes, made_by, shapes_of
from tests.gpu_pipeline.internals import before_each_run
from tests.gpu_pipeline.sabotage import CHANGES, count_sites, last_write
from tests.gpu_pipeline.soups import slice_soups
from tests.shapes import rectangle

pytestmark = pytest.mark.usefixtures("repeated_soups")

# Some of these need settling, so a slice takes every kind of recording.
SOUPS = random_soups(4, 6, ["lattice", "voxels", "thirty_bits"])
NESTED = [[rectangle(0, 0, 40, 40), rectangle(2, 3, 30, 30)[::-1], rectangle(15, 6, 19, 19)]] * 3


@pytest.fixture
def spoilt_results(monkeypatch):
    """Yields what `work` makes as each site that `find_sites` names in a recording is spoilt in turn."""
    hooks = []
    before_each_run(monkeypatch, lambda _, recording: hooks and hooks[0](next(hooks[1]), recording))

    def hooked(work, hook):
        hooks[:] = hook, count()
        result = work()
        hooks.clear()
        return result

    def results(work, find_sites, change):
        sites = []
        hooked(work, lambda run, recording: sites.extend((run, one) for one in find_sites(recording) if one))
        for at, site in sites:

            def spoil(run, recording, at=at, site=site):
                if run == at:
                    site.spoil(recording, change)

            yield f"{site} of recording {at}", hooked(work, spoil)

    return results


def assert_never_wrong(results, on_gpu, on_cpu):
    noticed, expected = 0, {"gpu": shapes_of(on_gpu), "cpu": shapes_of(on_cpu)}
    for site, stack in results:
        assert shapes_of(stack) == [expected[layer.source][layer.index] for layer in stack], site
        assert all(layer.reason for layer in stack if layer.source == "cpu"), site
        noticed += any(layer.source == "cpu" for layer in stack)
    assert noticed


def assert_slices_are_never_wrong(slicer, spoilt_results, find_sites, change):
    on_gpu, on_cpu = (made_by(engine, slice_soups(slicer, SOUPS, engine=engine)) for engine in ("gpu", "cpu"))
    assert_never_wrong(spoilt_results(lambda: slice_soups(slicer, SOUPS), find_sites, change), on_gpu, on_cpu)
    assert as_bytes(made_by("gpu", slice_soups(slicer, SOUPS))) == as_bytes(on_gpu)


@pytest.mark.parametrize(("change", "index"), [("one more", 0), ("one less", 3), ("zero", 4), ("huge", 2)])
def test_around_every_scan_of_a_slice(slicer, spoilt_results, change, index):
    assert_slices_are_never_wrong(slicer, spoilt_results, lambda one: count_sites(one, index), change)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(
    ("array", "field"),
    [("tallies", None), ("layers", "first_piece"), ("layers", "piece_count"), ("layers", "ring_count")],
)
def test_counts_that_the_host_reads(slicer, spoilt_results, array, field, change):
    def find_sites(recording):
        return [last_write(recording, array, index, field) for index in (0, 2, 5)]

    assert_slices_are_never_wrong(slicer, spoilt_results, find_sites, change)


@pytest.mark.parametrize("change", CHANGES)
def test_the_offsets_of_the_cut_while_buffers_are_still_blank(tuned, spoilt_results, change):
    """A layer that is left with no segments looks closed."""

    def find_sites(recording):
        return [last_write(recording, "bundle_offsets", index) for index in range(len(SOUPS))]

    on_gpu, on_cpu = (slice_soups(tuned(), SOUPS, engine=engine) for engine in ("gpu", "cpu"))
    assert_never_wrong(
        spoilt_results(lambda: slice_soups(tuned(), SOUPS), find_sites, change), on_gpu, on_cpu
    )


@pytest.mark.parametrize("change", CHANGES)
def test_the_sizes_of_an_offsets_joins(slicer, spoilt_results, change):
    stack, cpu_stack = (slice_soups(slicer, NESTED, engine=engine) for engine in ("gpu", "cpu"))
    on_gpu, on_cpu = made_by("gpu", slicer.offset(stack, 2)), made_by("cpu", slicer.offset(cpu_stack, 2))

    def find_sites(recording):
        return [
            site
            for site in count_sites(recording, 5)
            if recording.commands[site.position - 1][0] == "move edges"
        ]

    assert_never_wrong(spoilt_results(lambda: slicer.offset(stack, 2), find_sites, change), on_gpu, on_cpu)


@pytest.mark.parametrize("change", CHANGES)
def test_the_counts_of_nesting(slicer, spoilt_results, change):
    def find_sites(recording):
        if recording.commands[0][0] != "nesting":
            return []
        return [*count_sites(recording, 3), last_write(recording, "line_tallies", 0)]

    noticed, expected = 0, slice_soups(slicer, NESTED).nesting
    for site, nesting in spoilt_results(lambda: slice_soups(slicer, NESTED).nesting, find_sites, change):
        assert (nesting.parents.tolist(), nesting.depths.tolist()) == (
            expected.parents.tolist(),
            expected.depths.tolist(),
        ), site
        noticed += bool(nesting.fallbacks)
    assert noticed

"""What hollowing and draining remember, and what they must not."""

from dataclasses import replace

import numpy as np
import pytest

from gpu_pipeline import Assembly, Mesh, Settings, Slicer
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.operations import voids
from gpu_pipeline.operations.draining import planning
from gpu_pipeline.operations.memo import Memo, hashes_on_device, hashes_on_host
from tests.gpu_pipeline.expectations import as_bytes, made_by
from tests.shapes import box, inside_out

DRAINED = Settings(engine="cpu", layer_height=1, drain=3)


def sealed(x, width=20):
    """Its thinnest wall is on the left."""
    return Mesh.joined(
        [box((x, 0, 0), (x + width, 20, 12)), inside_out(box((x + 2, 4, 2), (x + 15, 16, 10)))]
    )


@pytest.fixture
def planned(monkeypatch):
    """The left side of each void for which ways out are sought."""
    found, ways_out = [], planning.ways_out

    def watched(probe, polygons, *others):
        found.extend(probe.grid.to_mm(probe.voids.shapes.boxes[polygons, 0])[:, 0].tolist())
        return ways_out(probe, polygons, *others)

    monkeypatch.setattr(planning, "ways_out", watched)
    return found


def assert_as_if_new(stack, model):
    with Slicer(cache_bytes=0) as fresh:
        expected = fresh.slice(model, stack.settings)
    assert (as_bytes(stack), stack.drilled, stack.warnings) == (
        as_bytes(expected),
        expected.drilled,
        expected.warnings,
    )


def test_a_ring_hashes_alike_on_both_engines_and_anywhere_but_unlike_any_other(slicer):
    random = np.random.default_rng(1)
    loops = [random.integers(0, 1 << 20, (size, 2)) for size in (3, 31, 32, 33, 5000)]
    nudged = [loop + (np.arange(len(loop)) == 2)[:, None] * [0, 1] for loop in loops]
    others = [*nudged, *(-loop for loop in loops), *(loop[:, ::-1] for loop in loops)]
    rings = Rings.of_loops([*(loop - 999_999 for loop in loops), *loops, *others])
    call = Call("test", Settings(), None, None)
    hashes = slicer._run(call, lambda: hashes_on_device(call, RingSet.of(rings)))
    assert np.array_equal(hashes, hashes_on_host(rings))
    assert np.array_equal(hashes[:5], hashes[5:10])
    assert [len(set(words)) for words in hashes.T.tolist()] == [20, 20]


def test_the_memo_drops_what_was_used_longest_ago():
    memo = Memo(10)
    for key, size in ((b"a", 4), (b"b", 4), (b"huge", 11)):
        memo.put(key, key, size)
    memo.get(b"a")
    memo.put(b"c", b"c", 4)
    assert [memo.get(key) for key in (b"a", b"b", b"c", b"huge")] == [b"a", None, b"c", None]


@pytest.mark.parametrize("engine", ["gpu", "cpu"])
def test_a_slide_or_another_setting_searches_and_plans_nothing(planned, monkeypatch, engine):
    settings = replace(DRAINED, engine=engine)
    with Slicer() as slicer:
        slicer.slice(sealed(0), settings)
        with monkeypatch.context() as patched:
            patched.setattr(voids, "_search", None)
            slicer.slice(sealed(0), replace(settings, overhang_angle=30))
            slid = made_by(engine, slicer.slice(sealed(12.34), settings))
    assert (planned, len(slid.drilled), slid.reused) == ([2], 1, False)
    assert_as_if_new(slid, sealed(12.34))


def test_only_a_part_that_changes_is_planned_again(planned):
    with Slicer() as slicer:
        slicer.slice(Assembly([sealed(0), sealed(100, 22)]), DRAINED)
        changed = Assembly([sealed(-70, 24), sealed(0)])
        stack = slicer.slice(changed, DRAINED)
        assert (planned, len(stack.drilled)) == ([2, 102, -68], 2)
        assert {hole.diameter for hole in slicer.slice(changed, replace(DRAINED, drain=2)).drilled} == {2}
    assert_as_if_new(stack, changed)


def test_a_neighbour_that_comes_into_sight_is_heeded(planned):
    crowded = Assembly([sealed(0), box((-5, -9, 0), (-1.4, 29, 12))])
    with Slicer() as slicer:
        alone, stack = (slicer.slice(one, replace(DRAINED, drain=1)) for one in (sealed(0), crowded))
    assert planned == [2, 2]
    assert alone.drilled[0].outer_end[0] < 1 < stack.drilled[0].outer_end[0]
    assert_as_if_new(stack, crowded)

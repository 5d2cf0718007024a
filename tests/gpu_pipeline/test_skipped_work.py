"""Work that a device drops without a word must be noticed, whatever the operation."""

import inspect
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from benchmarks.soups import random_soups
from gpu_pipeline import Assembly, Mesh, Screen, Settings, Slicer
from gpu_pipeline.batching import union
from gpu_pipeline.runtime.commands import Queue
from gpu_pipeline.runtime.native import quick_calls
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.service import device_trial
from gpu_pipeline.stages import contours, cut, depths
from gpu_pipeline.toolkit import CHECKS
from tests.gpu_pipeline.exact import canonical, exact_rings
from tests.gpu_pipeline.expectations import made_by, shapes_of
from tests.gpu_pipeline.internals import before_each_run, tuned_slicer
from tests.gpu_pipeline.sabotage import last_write, needed
from tests.gpu_pipeline.soups import slice_soups
from tests.gpu_pipeline.stored_masks import stored
from tests.shapes import box, circle, inside_out, loft, rectangle, without_faces

pytestmark = pytest.mark.usefixtures("repeated_soups")

CONE = loft(circle(5, 16), circle(2, 16), 0, 4)
SMALL = box((9, 0, 0), (10, 1, 4))
BLOCK = box((0, 0, 0), (6, 6, 6))
SEALED = Mesh.joined([BLOCK, inside_out(box((1, 1, 2), (5, 5, 4)))])
HOLLOW = Settings(layer_height=0.05, hollow=1.8)
FRAME = [rectangle(0, 0, 9, 9), rectangle(2, 2, 7, 7)[::-1]]
SOUPS = [FRAME, [*FRAME, rectangle(3, 3, 6, 6), rectangle(8, 0, 20, 1)]]
COARSE = Settings(layer_height=2)
NO_WORK = {"close", "clear_cache", "warm_up"}


def slices(model, **settings):
    return lambda slicer, _: slicer.slice(model, Settings(layer_height=2, **settings))


def checks(kind):
    return lambda slicer, stack: slicer.check(stack, kind, min_wall=1.5)


def repacked(slicer, _):
    """The cone stays on the device, and is copied to its new place there."""
    return slicer.slice(Assembly([SMALL, CONE]), COARSE)


def surplus_of_a_taller_twin(slicer, stack):
    taller = replace(stack, z=1.5 * stack.z, boundaries=1.5 * stack.boundaries)
    return slicer.surpluses(taller, stack)[0].stack


# The name of a `Slicer` method, and then any variant. Each gets a slicer and a stack that it has made.
OPERATIONS = {
    "slice": slices(CONE),
    "slice, hybrid": slices(CONE, engine="hybrid"),
    "slice, open": slices(without_faces(CONE, 0, 16)),
    "slice, finished": slices(CONE, closing=0.1, offset=0.1),
    "slice, carved": slices(Assembly([CONE], [box((0, 0, 0), (9, 9, 9))])),
    "slice, hollowed": lambda slicer, _: slicer.slice(BLOCK, HOLLOW),
    "slice, drained": slices(SEALED, drain=1, holes=[((3, 3, 6), (0, 0, -1), 1)]),
    "slice, repacked": repacked,
    "slice, many rounds": lambda slicer, _: slice_soups(slicer, random_soups(1, 8, ["slivers"])),
    "slice_groups": lambda slicer, _: slicer.slice_groups([(CONE, {"offset": 0.1}), (SMALL, {})], COARSE),
    "region": lambda slicer, _: slicer.region(FRAME),
    "outline": lambda slicer, _: slicer.outline(stored([np.pad(np.full((5, 7), 255), 2)])),
    "replay": lambda slicer, stack: slicer.replay(slicer.reproducer(stack, 1)),
    "union": lambda slicer, stack: slicer.union(stack, stack),
    "difference": lambda slicer, stack: slicer.difference(stack, stack),
    "intersection": lambda slicer, stack: slicer.intersection(stack, stack),
    "surpluses": surplus_of_a_taller_twin,
    "offset": lambda slicer, stack: slicer.offset(stack, 0.5),
    "closing": lambda slicer, stack: slicer.closing(stack, 1),
    **{f"check, {kind}": checks(kind) for kind in CHECKS},
}
# These give no stack, and have tests of their own.
OTHERS = {"places", "trace", "reproducer"}


class Skipping:
    """Submits an empty list in place of one submission."""

    def __init__(self, monkeypatch):
        self.at(None)
        submit = Queue.send

        def submit_most(queue, buffers):
            self.seen += 1
            submit(queue, [] if self.seen == self._skipped else buffers)

        monkeypatch.setattr(Queue, "send", submit_most)

    def at(self, number):
        self.seen, self._skipped = 0, number


def results_with_each_skipped(tuned, monkeypatch, work, stride=1):
    """The first has nothing skipped."""
    skipping = Skipping(monkeypatch)
    for number in count(0, stride):
        with tuned() as slicer:
            skipping.at(None)
            stack = slice_soups(slicer, SOUPS, resolution=0.001)
            slicer.slice(Assembly([CONE, SMALL]), COARSE)
            skipping.at(number)
            result = work(slicer, stack)
        if skipping.seen < number:
            assert number > 2
            return
        yield result


def test_every_operation_is_tried():
    methods = {name for name, _ in inspect.getmembers(Slicer, inspect.isfunction) if name[0] != "_"}
    assert {name.split(",")[0] for name in OPERATIONS} == methods - NO_WORK - OTHERS


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_submission_of_an_operation(tuned, monkeypatch, name):
    # Draining takes very many, of the same kinds as the other operations.
    stride = 13 if "drained" in name else 1
    whole, *rescued = results_with_each_skipped(tuned, monkeypatch, OPERATIONS[name], stride)
    assert (whole.engine != "cpu", whole.reason) == (True, None)
    for stack in rescued:
        assert (stack.engine, "skipped" in stack.reason) == ("cpu", True)
        assert shapes_of(stack) == shapes_of(rescued[0])
        # The slivers are a few grid steps wide, so the engines' rounding shows in their areas.
        slack = 0.3 if "hollowed" in name else 0.01
        assert "rounds" in name or stack.areas == pytest.approx(whole.areas, abs=slack)


def test_each_submission_of_nesting(tuned, monkeypatch):
    whole, *rescued = results_with_each_skipped(tuned, monkeypatch, lambda _, stack: stack.nesting)
    assert (whole.engine, sorted(whole.depths)) == ("gpu", [0, 0, 1, 1, 2])
    assert {(one.engine, tuple(one.parents)) for one in rescued} == {("cpu", tuple(whole.parents))}


def test_each_submission_of_places(tuned, monkeypatch):
    def join(slicer, stack):
        return slicer.places(stack, "thin_walls", stack)

    whole, *rescued = results_with_each_skipped(tuned, monkeypatch, join)
    assert (whole.engine, sorted(whole.lasts - whole.firsts)) == ("gpu", [0, 1])
    assert {(one.engine, tuple(one.of_rings)) for one in rescued} == {("cpu", tuple(whole.of_rings))}


def test_each_submission_of_masks(tuned, monkeypatch):
    screen = Screen(pixels=(64, 32), pitch=(0.7, 0.7))
    whole, *rescued = results_with_each_skipped(
        tuned, monkeypatch, lambda _, stack: next(stack.masks(screen))
    )
    assert (whole.source, whole.area) == ("gpu", pytest.approx(56, abs=0.05))
    assert {(one.source, "skipped" in one.reason, one.data) for one in rescued} == {("cpu", True, whole.data)}


def test_uploads_that_never_arrive(slicer, monkeypatch):
    """The buffers still hold the last slice, which would look sound."""
    made_by("gpu", slicer.slice(box((0, 0, 0), (1, 1, 4)), COARSE))
    monkeypatch.setattr(Queue, "write", lambda *_: None)
    stack = slicer.slice(box((0, 0, 0), (2, 2, 4)), COARSE)
    assert (stack.engine, stack.volume) == ("cpu", 16)


def test_a_driver_whose_kernels_run_as_nothing(monkeypatch):
    for name in ("dispatch", "dispatch_indirect"):
        monkeypatch.setattr(quick_calls(), name, lambda *_: None)
    with tuned_slicer() as slicer:
        stack = slicer.slice(SMALL, COARSE)
    assert (stack.engine, stack.volume, "skipped" in stack.reason) == ("cpu", 4, True)


def test_the_known_answer_is_the_exact_one():
    assert canonical(device_trial.RINGS) == exact_rings(device_trial.LOOPS)


def test_a_new_device_on_which_one_kernel_does_nothing_makes_no_wrong_layer(tuned, monkeypatch):
    soups = random_soups(1, 6, ["voxels", "spread_lattice"])
    expected, run, refused = [exact_rings(soup) for soup in soups], Recording.run, 0
    paths = sorted({kernel.path for kernel in (*cut.SURVEY, *cut.KERNELS, *union.KERNELS)})
    for path in paths:
        monkeypatch.setattr(device_trial, "_tests_per_ms", {})
        monkeypatch.setattr(
            Recording,
            "run",
            lambda self, stage, *kernels, path=path: run(
                self, stage, *(one for one in kernels if one.path != path)
            ),
        )
        with tuned() as slicer:
            stack = slice_soups(slicer, soups)
        assert shapes_of(stack) == expected, path
        refused += "known" in (stack.reason or "")
    assert refused > len(paths) / 2


@pytest.mark.parametrize("skipped", [one for one in cut.AMENDED_KERNELS if one not in cut.KERNELS])
def test_a_kernel_that_fails_to_amend_the_cut_makes_no_wrong_layer(slicer, monkeypatch, skipped):
    run, left_out = Recording.run, []

    def run_the_others(self, stage, *kernels):
        left_out.extend(one for one in kernels if one is skipped)
        run(self, stage, *(one for one in kernels if one is not skipped))

    monkeypatch.setattr(Recording, "run", run_the_others)
    stack = slicer.slice(without_faces(box((0, 0, 0), (20, 20, 4)), 0), Settings(layer_height=1))
    assert left_out and stack.areas.tolist() == [400] * 4


def assert_hollowed_by_the_cpu_after(slicer, spoil):
    """The buffers hold the depths of another part of the same size, which would look sound."""
    other = slicer.slice(Assembly([BLOCK], [box((0, 0, 0), (1, 1, 6))]), HOLLOW)
    assert "depths" in {timing.stage for timing in made_by("gpu", other).timings}
    spoil()
    stack = slicer.slice(BLOCK, HOLLOW)
    assert (stack.engine, "distances for hollowing" in stack.reason) == ("cpu", True)
    assert stack.hollowed_volume == pytest.approx(2.36**3, rel=0.1)


@pytest.mark.parametrize("skipped", needed(depths.KERNELS), ids=lambda kernel: kernel.path)
def test_a_kernel_that_fails_to_measure_depths_makes_no_wrong_cavity(slicer, monkeypatch, skipped):
    run = Recording.run

    def run_the_others(self, stage, *kernels):
        run(self, stage, *(one for one in kernels if one is not skipped))

    assert_hollowed_by_the_cpu_after(slicer, lambda: monkeypatch.setattr(Recording, "run", run_the_others))


@pytest.mark.parametrize("skipped", needed(contours.KERNELS), ids=lambda kernel: kernel.path)
def test_a_kernel_that_fails_to_trace_the_cavity_makes_no_wrong_one(slicer, monkeypatch, skipped):
    run, whole = Recording.run, made_by("gpu", slicer.slice(BLOCK, HOLLOW))
    slicer.slice(Assembly([BLOCK], [box((0, 0, 0), (1, 1, 6))]), HOLLOW)

    def run_the_others(self, stage, *kernels):
        run(self, stage, *(one for one in kernels if one is not skipped))

    monkeypatch.setattr(Recording, "run", run_the_others)
    stack = slicer.slice(BLOCK, HOLLOW)
    assert stack.engine == "cpu" or stack.fallbacks
    assert stack.areas == pytest.approx(whole.areas, abs=0.3)


@pytest.mark.parametrize(
    ("array", "change"),
    [
        ("solid", "zero"),
        ("nearness", "huge"),
        ("depths", "zero"),
        ("depths", "huge"),
        ("cell_depths", "huge"),
    ],
)
def test_a_spoilt_word_among_the_depths_makes_no_wrong_cavity(slicer, monkeypatch, array, change):
    def spoil(_, recording):
        if slab := recording.parameters.get(depths.SLAB):
            level, row, column = (slab[name] // 2 for name in ("levels", "rows", "columns"))
            node = (level * slab["rows"] + row) * slab["columns"] + column
            word = (slab["layers"] // 2 * slab["rows"] + row) * slab["words"]
            index = {"solid": word, "nearness": node, "depths": node, "cell_depths": 9}[array]
            last_write(recording, array, index).spoil(recording, change)

    assert_hollowed_by_the_cpu_after(slicer, lambda: before_each_run(monkeypatch, spoil))

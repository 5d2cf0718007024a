import gc

import numpy as np
import pytest

from benchmarks.soups import random_soups
from gpu_pipeline import CancelledError, CancelToken, Slicer
from tests.gpu_pipeline.exact import doubled_area
from tests.gpu_pipeline.expectations import grid_rings, made_by, windings
from tests.gpu_pipeline.internals import before_each_run
from tests.gpu_pipeline.sabotage import last_write
from tests.gpu_pipeline.soups import slice_soups
from tests.shapes import rectangle


@pytest.fixture(params=["gpu", "cpu"])
def engine(request):
    return request.param


def nested_by(engine, stack):
    nesting = made_by(engine, stack).nesting
    assert (nesting.engine, nesting.fallbacks) == (engine, {})
    return nesting


def contains(outer, inner):
    """Rings may touch, so the middles of edges that lie on the other ring have no say."""
    middles = inner + np.roll(inner, -1, axis=0)
    starts, ends = 2 * outer, 2 * np.roll(outer, -1, axis=0)
    to_start, to_end = starts - middles[:, None], ends - middles[:, None]
    in_line = to_start[..., 0] * to_end[..., 1] == to_start[..., 1] * to_end[..., 0]
    free = ~(in_line & (np.sign(to_start) * np.sign(to_end) <= 0).all(axis=2)).any(axis=1)
    (verdict,) = set((windings([starts], middles[free]) != 0).tolist())
    return verdict


def assert_nesting_by_brute_force(stack):
    for layer, first in zip(stack, stack.layer_offsets, strict=False):
        rings = grid_rings(layer)
        for number, ring in enumerate(rings):
            around = [n for n, other in enumerate(rings) if n != number and contains(other, ring)]
            parent = min(around, key=lambda n: abs(doubled_area([rings[n]])), default=-1 - first) + first
            assert (stack.nesting.parents[first + number], stack.nesting.depths[first + number]) == (
                parent,
                len(around),
            )
            assert stack.nesting.boxes[first + number].tolist() == [
                ring.min(axis=0).tolist(),
                ring.max(axis=0).tolist(),
            ]


def framed(soups):
    """In one to three frames, so that every layer has holes and all its rings are probed."""
    for number, soup in enumerate(soups):
        points = np.concatenate(soup)
        low, high = points.min(axis=0), points.max(axis=0)
        yield [*soup, *(rectangle(*low - gap, *high + gap) for gap in range(1, 2 + number % 3))]


def onion(depth, centre=(0, 0)):
    return [
        (rectangle(-size, -size, size, size) + centre)[:: 1 if (depth - size) % 2 == 0 else -1]
        for size in range(1, depth + 1)
    ]


def test_against_brute_force(slicer, engine):
    soups = list(framed(random_soups(1, 150, ["lattice", "voxels", "pencil", "spread_lattice"])))
    stack = slice_soups(slicer, soups, engine=engine, fill="evenodd")
    assert nested_by(engine, stack).depths.max() >= 4
    assert_nesting_by_brute_force(stack)


def test_random_boxes_in_boxes_over_many_batches(tuned, engine):
    random = np.random.default_rng(2)

    def boxes(left, bottom, size):
        yield rectangle(left, bottom, left + size, bottom + size)
        inner = (size - 3) // 2
        for column, row in np.argwhere(random.random((2, 2)) < 0.45) if inner > 0 else ():
            yield from boxes(left + 1 + column * (inner + 1), bottom + 1 + row * (inner + 1), inner)

    soups = [list(boxes(0, 0, 100)) for _ in range(12)]
    stack = slice_soups(tuned(batch_segments=40), soups, engine=engine, fill="evenodd")
    assert nested_by(engine, stack).depths.max() == 4
    assert_nesting_by_brute_force(stack)


def test_depth_beyond_a_workgroup_in_a_sequence_of_many_partitions(slicer, engine):
    """Its probe lines cross 360,000 edges, which is more than 256 partitions of 256."""
    stack = slice_soups(slicer, [onion(600)], engine=engine)
    nesting = nested_by(engine, stack)
    inwards = np.argsort(nesting.boxes[:, 0, 0])
    assert nesting.depths[inwards].tolist() == list(range(600))
    assert nesting.parents[inwards].tolist() == [-1, *inwards[:-1]]


def test_a_parent_that_opened_many_partitions_earlier(slicer, engine):
    """All holes share one probe line, on which the last is 70,000 brackets from its parent."""
    holes = [rectangle(3 * n + 1, 1, 3 * n + 3, 3)[::-1] for n in range(35_000)]
    stack = slice_soups(slicer, [[*holes, rectangle(0, 0, 105_001, 4)]], engine=engine)
    nesting = nested_by(engine, stack)
    (outer,) = np.flatnonzero(stack.ring_areas > 0)
    assert nesting.parents.tolist() == [-1 if ring == outer else outer for ring in range(35_001)]


def test_polygons_are_outers_with_their_own_holes(slicer, engine):
    stack = slice_soups(slicer, [[rectangle(0, 0, 1, 1)], onion(5) + onion(2, (20, 0))], engine=engine)
    nested_by(engine, stack)
    polygons = [(one.area, len(one.holes), np.ptp(one.outer[:, 0])) for one in stack[1].polygons]
    assert sorted(polygons) == [(4, 0, 2), (12, 1, 4), (20, 1, 6), (36, 1, 10)]
    assert [one.area for one in stack[0].polygons] == [1]


@pytest.mark.parametrize(("array", "field"), [("brackets", "opens"), ("shapes", "max_x")])
def test_a_failed_self_check_is_redone_on_the_cpu_and_reported(slicer, monkeypatch, array, field):
    stack = made_by("gpu", slice_soups(slicer, [onion(4)]))
    innermost = int(np.argmin(np.abs(stack.ring_areas)))
    points = stack.points.copy()

    def spoil(_, recording):
        if site := last_write(recording, array, innermost, field):
            site.spoil(recording, "huge")

    before_each_run(monkeypatch, spoil)
    assert (stack.nesting.engine, list(stack.nesting.fallbacks)) == ("gpu", [0])
    assert "self-check" in stack.nesting.fallbacks[0]
    assert_nesting_by_brute_force(stack)
    assert np.array_equal(stack.points, points)


def test_a_layer_too_large_for_the_device_is_nested_on_the_cpu_alone(tuned):
    stack = slice_soups(tuned(device_bytes=1 << 20), [onion(3), onion(200), onion(3)])
    assert (stack.nesting.engine, list(stack.nesting.fallbacks)) == ("gpu", [1])
    assert "Too large" in stack.nesting.fallbacks[1]
    assert sorted(stack.nesting.depths) == sorted([*range(3), *range(200), *range(3)])


def test_nesting_outlives_the_slicer(devices):
    with Slicer() as slicer:
        closed = made_by("gpu", slice_soups(slicer, [onion(3)]))
    dropped = made_by("gpu", slice_soups(Slicer(), [onion(3)]))
    gc.collect()
    for stack in (closed, dropped):
        assert stack.nesting.engine == "cpu"
        assert_nesting_by_brute_force(stack)


def test_nesting_stops_between_batches_and_can_be_asked_for_again(tuned, monkeypatch):
    frames = [[rectangle(0, 0, 9, 9), rectangle(2, 2, 7, 7)[::-1]]] * 20
    stack, token, runs = slice_soups(tuned(batch_segments=16), frames), CancelToken(), []
    before_each_run(monkeypatch, lambda *_: runs.append(token.cancel()))
    with pytest.raises(CancelledError):
        stack.find_nesting(token)
    assert len(runs) <= 3
    assert (stack.nesting.engine, int(stack.nesting.depths.sum())) == ("gpu", 20)


def test_nesting_on_the_cpu_can_be_cancelled(slicer):
    stack, token = slice_soups(slicer, [[rectangle(0, 0, 9, 9)]]), CancelToken()
    slicer.close()
    token.cancel()
    with pytest.raises(CancelledError):
        stack.find_nesting(token)

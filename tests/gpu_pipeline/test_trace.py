"""A trace is what the device did: it agrees with fractions, and ends in the layer's own bytes."""

import pickle
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, pairwise, permutations
from math import floor

import numpy as np
import pytest

from benchmarks.soups import KINDS, random_soups
from gpu_pipeline import Assembly, CancelledError, CancelToken, InputError, LayerscopeError, Settings
from tests.gpu_pipeline.exact import FILLS, edges_of
from tests.gpu_pipeline.expectations import as_bytes, made_by
from tests.gpu_pipeline.internals import before_each_run, remove_adapters, sizer_of, transfers
from tests.gpu_pipeline.remade import BAR, COARSE, CONE, FALLBACKS, NOTCH, PILE, PLATES, TORN, bytes_of
from tests.gpu_pipeline.sabotage import last_write
from tests.gpu_pipeline.soups import slice_soups
from tests.gpu_pipeline.test_skipped_work import Skipping
from tests.shapes import box, circle, prism, rectangle

pytestmark = pytest.mark.usefixtures("repeated_soups")

# Smaller than anything that products of a few 30-bit numbers can tell apart.
TINY = Fraction(1, 1 << 300)


def tuples(segments):
    return [(tuple(start), tuple(end)) for start, end in segments.tolist()]


def side(segment, point):
    (x0, y0), (x1, y1) = segment
    return (x1 - x0) * (point[1] - y0) - (y1 - y0) * (point[0] - x0)


def at(segment, share):
    return tuple(start + share * (end - start) for start, end in zip(*segment, strict=True))


def nearest(point):
    return tuple(floor(value + Fraction(1, 2)) for value in point)


def crossing(segment, other):
    """How far along the segment the other passes from one side to the other, if it does."""
    before, after = (side(other, end) for end in segment)
    if before * after < 0 and side(segment, other[0]) * side(segment, other[1]) < 0:
        return Fraction(before, before - after)
    return None


def within(segment, point):
    """How far along the segment the point is, if it lies strictly between its ends."""
    axis = int(segment[0][0] == segment[1][0])
    share = Fraction(point[axis] - segment[0][axis], segment[1][axis] - segment[0][axis])
    return share if 0 < share < 1 and side(segment, point) == 0 else None


def winding(segments, point):
    rising = sum(a[1] <= point[1] < b[1] and side((a, b), point) > 0 for a, b in segments)
    return rising - sum(b[1] <= point[1] < a[1] and side((a, b), point) < 0 for a, b in segments)


def exact_events(segments):
    crossings = Counter(
        (nearest(point), nearest(point) != point)
        for one, other in combinations(segments, 2)
        if (share := crossing(one, other))
        for point in [at(one, share)]
    )
    touches = Counter(
        (end, False) for one, other in permutations(segments, 2) for end in other if within(one, end)
    )
    return {key: (crossings[key], touches[key]) for key in crossings + touches}


def exact_stretches(segments, filled):
    for number, segment in enumerate(segments):
        shares = {crossing(segment, other) for other in segments}
        shares |= {within(segment, end) for other in segments for end in other}
        (x0, y0), (x1, y1) = segment
        for low, high in pairwise(sorted(shares - {None} | {0, 1})):
            x, y = middle = at(segment, Fraction(low + high, 2))
            left, right = (
                winding(segments, (x - way * (y1 - y0), y + way * (x1 - x0))) for way in (TINY, -TINY)
            )
            is_first = not any(
                within(one, middle) and side(one, segment[0]) == 0 for one in segments[:number]
            )
            ends = nearest(at(segment, low)), nearest(at(segment, high))
            if ends[0] != ends[1]:
                yield number, ends, left, right, is_first and filled(left) != filled(right)


def meets(segment, box):
    """A point between two cells is of the one to the right or above, as if the cells lay a little lower."""
    low, high = Fraction(0), Fraction(1)
    for start, end, first, last, shift in zip(*segment, *box, (TINY, TINY**2), strict=True):
        if max(start, end) < first or min(start, end) >= last:
            return False
        if start != end:
            enters, leaves = sorted((edge - shift - start) / (end - start) for edge in (first, last))
            low, high = max(low, enters), min(high, leaves)
    return low < high


def assert_exact(one, filled):
    segments, events, stretches = tuples(one.segments), one.events, one.stretches
    found = zip(map(tuple, events.points.tolist()), events.rounded.tolist(), strict=True)
    assert dict(zip(found, zip(events.crossings, events.touches, strict=True), strict=True)) == exact_events(
        segments
    )

    expected = list(exact_stretches(segments, filled))
    columns = stretches.segments, tuples(stretches.ends), stretches.left, stretches.right, stretches.kept
    assert list(zip(*columns, strict=True)) == expected
    assert tuples(one.pieces) == [
        ends if filled(left) else ends[::-1] for _, ends, left, _, kept in expected if kept
    ]

    boxes = one.cells.boxes.tolist()
    assert one.cells.loads.tolist() == [sum(meets(segment, box) for segment in segments) for box in boxes]
    ends = one.segments.reshape(-1, 1, 2)
    holders = ((one.cells.boxes[:, 0] <= ends) & (ends < one.cells.boxes[:, 1])).all(axis=2)
    assert (holders.sum(axis=1) == 1).all()


def traced_bytes(trace):
    rings = trace.unions[-1].rings
    return [len(ring) for ring in rings], b"".join(ring.tobytes() for ring in rings)


@pytest.mark.parametrize(
    ("kind", "fill"), list(zip(KINDS, ["nonzero", "evenodd", "positive", "nonzero"] * 2, strict=True))
)
def test_every_round_agrees_with_fractions(slicer, kind, fill):
    soups = random_soups(7, 2 if kind == "pencil" else 5, [kind])
    stack = made_by("gpu", slice_soups(slicer, soups, fill=fill))
    for soup, layer in zip(soups, stack, strict=True):
        trace = slicer.trace(stack, layer.index)
        (union,) = trace.unions
        assert (trace.adapter, trace.is_layer, trace.notes, union.halt) == (stack.adapter, True, (), None)
        assert traced_bytes(trace) == bytes_of(layer)
        assert sorted(tuples(trace.to_mm(union.rounds[0].segments))) == sorted(edges_of(soup))
        for number, one in enumerate(union.rounds):
            assert_exact(one, FILLS["positive" if number else fill])
        assert all(np.array_equal(one.pieces, after.segments) for one, after in pairwise(union.rounds))
        assert len(union.rounds) == stack.costs["rounds"][layer.index]
    assert kind != "slivers" or stack.costs["rounds"].max() > 2


@pytest.mark.parametrize("name", PLATES)
@pytest.mark.parametrize("engine", ["gpu", "hybrid"])
def test_each_union_of_a_layer_and_its_bytes(slicer, name, engine):
    groups, kinds = PLATES[name]
    stack = slicer.slice_groups(groups, replace(COARSE, engine=engine))
    trace = slicer.trace(stack, 2)
    assert (stack.engine, stack[2].state) == (engine, "bridged" if "bridged" in kinds else "gpu")
    assert [union.kind for union in trace.unions] == kinds
    assert len({union.label for union in trace.unions}) == len(kinds)
    assert (trace.is_layer, trace.notes, traced_bytes(trace)) == (True, (), bytes_of(stack[2]))


@pytest.mark.parametrize("offset", [0.2, -0.4, -3, -1000])
def test_closing_and_offsets_end_in_the_bytes_of_every_layer(slicer, offset):
    soups = random_soups(3, 6, ["lattice"])
    stack = made_by("gpu", slice_soups(slicer, soups, resolution=0.0001, closing=0.3, offset=offset))
    traces = [slicer.trace(stack, index) for index in range(len(stack))]
    assert [traced_bytes(trace) for trace in traces] == list(map(bytes_of, stack))
    assert {union.kind for trace in traces for union in trace.unions} >= {"grown", "shrunk", "offset"}


def test_a_segment_lies_in_its_triangle_in_every_round(slicer):
    far = box((20, 0, 0), (21, 1, 4))
    settings = Settings(layer_height=1, axis="x", scale=2)
    stack = slicer.slice_groups(
        [(Assembly([far, PLATES["groups"][0][0][0]], [NOTCH]), {}), (BAR, {})], settings
    )
    trace, seen = slicer.trace(stack, 12), set()
    for union in (one for one in trace.unions if one.kind == "cut"):
        for number, one in enumerate(union.rounds):
            for segment, ends in enumerate(trace.to_mm(one.segments)):
                source = union.source(segment, number)
                corners = source.mesh.vertices[source.mesh.faces[source.triangle]]
                assert source.corners == pytest.approx(
                    corners @ stack.transform[:3, :3].T + stack.transform[:3, 3]
                )
                points = np.c_[ends, [stack.z[12]] * 2, [1, 1]].T
                weights = np.linalg.lstsq(np.c_[source.corners, [1] * 3].T, points)[0]
                assert np.c_[source.corners, [1] * 3].T @ weights == pytest.approx(points, abs=5e-4)
                assert weights.min() > -1e-3
                seen.add((source.group, len(source.mesh.faces), number))
    assert seen >= {(0, 72, 0), (0, 72, 1), (1, 12, 0)}
    assert trace.unions[-1].source(0) is None


def test_an_open_layer_halts_at_closure_and_then_has_its_bridge(slicer):
    stack = slicer.slice(TORN, COARSE)
    trace = slicer.trace(stack, 1)
    attempt, bridged = trace.unions
    assert (attempt.halt.stage, attempt.halt.round, attempt.halt.fallback.kind) == ("closure", 0, "open")
    assert (attempt.rings, attempt.rounds[0].cells, bridged.halt) == (None, None, None)
    segments = bridged.rounds[0].segments
    is_bridge = [bridged.source(number).is_bridge for number in range(len(segments))]
    assert trace.to_mm(segments[is_bridge]).tolist() == stack[1].fallback.bridges.tolist()
    assert segments[:-1].tolist() == attempt.rounds[0].segments.tolist()


@pytest.mark.parametrize("name", FALLBACKS)
def test_a_layer_that_fell_back_is_traced_as_far_as_the_gpu_got(tuned, name):
    tuning, mesh, settings, kind, stage = FALLBACKS[name]
    slicer = tuned(**tuning)
    stack = slicer.slice(mesh, settings)
    trace = slicer.trace(stack, 0)
    (union,) = trace.unions
    halt, last = union.halt, union.rounds[-1]
    assert (halt.fallback.kind, stack[0].fallback.kind, halt.stage) == (kind, kind, stage or halt.stage)
    if kind != "capacity":
        assert (halt.fallback.reason, halt.fallback.spot) == (stack[0].reason, stack[0].fallback.spot)
    assert (halt.round, union.rings, trace.is_layer) == (len(union.rounds) - 1, None, False)
    assert trace.notes == ("Where the GPU gave up, the CPU made the rings.",)
    assert len(union.rounds[0].segments) == len(mesh.faces) // 2
    assert (last.pieces is None) == (stage != "settle")
    if kind == "budget":
        assert last.events is None
        assert name != "crowded cell" or last.cells.loads.max() > 4096


def test_a_failed_self_check_is_traced(slicer, monkeypatch):
    def spoil(_, recording):
        if site := last_write(recording, "pieces", 1, "end"):
            site.spoil(recording, "one more")

    before_each_run(monkeypatch, spoil)
    stack = slicer.region([rectangle(0, 0, 10, 10), rectangle(5, 5, 15, 15)])
    halt = slicer.trace(stack, 0).unions[0].halt
    assert (stack[0].fallback.kind, halt.fallback.kind, halt.stage) == ("self-check", "self-check", "rings")


def test_a_cut_that_the_device_has_no_room_for(tuned):
    slicer = tuned(device_bytes=1 << 20)
    stack = slicer.slice(Assembly([BAR], [prism(circle(2, 6000), 0, 4)]), Settings(heights=[1]))
    _, negative, difference = slicer.trace(stack, 0).unions
    assert (negative.halt.stage, negative.halt.fallback.kind) == ("cut", "capacity")
    assert (len(negative.rounds[0].segments), len(difference.rounds[0].segments) > 1000) == (0, True)


def test_later_unions_start_from_what_the_cpu_made(tuned):
    slicer = tuned(most_tests=20_000)
    stack = slicer.slice(Assembly([PILE], [box((0.5, 0.5, 0), (2, 2, 4))]), COARSE)
    trace = slicer.trace(stack, 0)
    assert [union.halt is None for union in trace.unions] == [False, True, True]
    assert (traced_bytes(trace), len(trace.notes)) == (bytes_of(stack[0]), 1)


@pytest.mark.parametrize(
    ("asked", "word"), [({"hollow": 1}, "hollowing"), ({"holes": [((0, 0, 4), (0, 0, -1), 1)]}, "drilling")]
)
def test_a_layer_that_was_shaped_further_is_not_passed_off(slicer, asked, word):
    trace = slicer.trace(slicer.slice(CONE, replace(COARSE, **asked)), 1)
    assert (trace.is_layer, word in trace.notes[0]) == (False, True)


def test_a_region_and_an_empty_layer(slicer):
    stack = made_by("gpu", slicer.region([rectangle(0, 0, 10, 10), rectangle(5, 5, 15, 15)]))
    trace = slicer.trace(stack, 0)
    assert trace.to_mm(trace.unions[0].rounds[0].events.points).tolist() == [[5, 10], [10, 5]]
    assert traced_bytes(trace) == bytes_of(stack[0])
    empty = slicer.trace(slicer.slice(CONE, Settings(heights=[1, 9])), -1)
    assert (empty.index, empty.is_layer, empty.unions[0].rings) == (1, True, ())


def test_a_stack_of_the_cpu_engine(tuned, monkeypatch):
    slicer = tuned()
    stack = pickle.loads(pickle.dumps(slicer.slice(CONE, replace(COARSE, engine="cpu"))))
    trace = slicer.trace(stack, 1)
    assert trace.notes == ("The CPU made this layer. The trace shows how the GPU makes it.",)
    assert traced_bytes(trace) == bytes_of(made_by("gpu", slicer.slice(CONE, COARSE))[1])
    remove_adapters(monkeypatch)
    with pytest.raises(LayerscopeError, match=r"traced on the GPU.*No Vulkan"):
        tuned().trace(stack, 1)


def test_what_cannot_be_traced(slicer):
    stack = slicer.slice(CONE, COARSE)
    with pytest.raises(InputError, match="operation or a check"):
        slicer.trace(slicer.offset(stack, 1), 0)
    with pytest.raises(IndexError):
        slicer.trace(stack, 4)


def test_a_trace_disturbs_nothing_and_takes_three_trips(tuned, monkeypatch):
    slicer = tuned(cache_bytes=1 << 20)
    earlier, latest = slicer.slice(BAR, COARSE), slicer.slice(CONE, COARSE)
    batch, moved = sizer_of(slicer).segments, transfers(monkeypatch)
    assert slicer.trace(latest, 1).is_layer
    assert (moved["trips"], moved["up vertices"]) == (3, 0)
    assert all(slicer.trace(stack, index).is_layer for index in (1, 2) for stack in (earlier, latest))
    assert (moved.pop("up vertices"), sizer_of(slicer).segments) == (12 * len(BAR.vertices), batch)
    assert slicer.slice(BAR, COARSE).reused
    again = made_by("gpu", slicer.slice(CONE, replace(COARSE, min_wall=1)))
    assert (as_bytes(again), again.reused, moved["up vertices"]) == (as_bytes(latest), False, 0)


def test_a_trace_is_cancelled_between_trips(slicer, monkeypatch):
    stack, cancel, trips = slicer.slice(CONE, COARSE), CancelToken(), []
    before_each_run(monkeypatch, lambda *_: trips.append(cancel.cancel()))
    with pytest.raises(CancelledError):
        slicer.trace(stack, 1, cancel=cancel)
    assert len(trips) == 1
    assert slicer.trace(stack, 1).is_layer


def test_work_that_the_device_skips_makes_no_trace(tuned, monkeypatch):
    skipping, slicer = Skipping(monkeypatch), tuned()
    stack = slicer.slice(CONE, COARSE)
    skipping.at(None)
    slicer.trace(stack, 1)
    for number in range(1, skipping.seen + 1):
        skipping.at(None)
        slicer.slice(CONE, COARSE)
        skipping.at(number)
        with pytest.raises(LayerscopeError, match="skipped"):
            slicer.trace(stack, 1)

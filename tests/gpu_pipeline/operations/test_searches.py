"""The searches among edges, on the device and by their twins, against shapely."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

from gpu_pipeline import Settings
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.device_search import search_layers
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.geometry.contacts import Contacts
from gpu_pipeline.geometry.edges import RingEdges, as_pairs, as_points
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.geometry.sight import Looks
from gpu_pipeline.geometry.spans import OPPOSITE
from gpu_pipeline.operations import searching
from gpu_pipeline.operations.searching import _device_pays
from gpu_pipeline.stages.search import QUERY_COUNT
from tests.gpu_pipeline.internals import before_each_run
from tests.shapes import circle, rectangle

LAYERS = 3
# So far out that a float could not tell one step from the next.
FAR = 2**31 - 2**21


def star(random, middle, radius, corners):
    angles = (np.arange(corners) + random.uniform(0, 0.8, corners)) * 2 * np.pi / corners
    radii = radius * random.uniform(0.7, 1, corners)
    return np.rint(np.c_[np.cos(angles), np.sin(angles)] * radii[:, None] + middle).astype(np.int64)


def field(seed, shift=0):
    """Stars in no order, some with a hole and a star in that. The last layer is empty."""
    random, layers = np.random.default_rng(seed), []
    for _ in range(LAYERS):
        loops = []
        for middle in random.permutation(np.argwhere(np.ones((7, 7)))) * 4000 + shift:
            middle = middle + random.integers(-300, 300, 2)
            nested = [star(random, middle, radius, random.integers(8, 40)) for radius in (1600, 900, 500)]
            loops += [nested[0], nested[1][::-1], nested[2]][: random.integers(1, 4)]
        layers.append(Rings.of_loops(loops))
    return Rings.stacked([*layers, Rings.empty(1)])


def outlines(rings):
    return np.array([shapely.LinearRing(loop) for loop in rings.loops()])


def regions(rings):
    every, layers = outlines(rings), range(rings.layer_count)
    return np.array(
        [shapely.build_area(shapely.multilinestrings(every[rings.ring_layers == at])) for at in layers[:-1]]
        + [shapely.Polygon()]
    )


@pytest.fixture(autouse=True)
def _always_on_the_device(monkeypatch):
    """Even for the questions that the host would answer sooner."""
    monkeypatch.setattr(searching, "_device_pays", lambda call, *_: call.pipeline is not None)


@pytest.fixture(params=["gpu", "cpu", "gpu in small batches", "gpu with the rings sorted"])
def searched(request, slicer, tuned, monkeypatch):
    """Runs a search, and asserts where that was done."""
    engine, own = request.param[:3], tuned(batch_segments=100) if "small" in request.param else slicer

    def only_sorted(*given):
        return search_layers(*given) if given[5:] else given[4]

    if "sorted" in request.param:
        monkeypatch.setattr(searching, "search_layers", only_sorted)

    def run(search, *given):
        call = Call("test", Settings(engine=engine), None, None)
        sets = [RingSet.of(one) if isinstance(one, Rings) else one for one in given]
        found = own._run(call, lambda: search(call, *sets))
        stages = {timing.stage for timing in call.timings()}
        assert call.engine == engine
        assert stages & {"search", "cpu search", "fallback"} == {
            "search" if engine == "gpu" else "cpu search"
        }
        return found

    run.engine = engine
    return run


def test_the_innermost_ring_around_a_point(searched):
    rings, random = field(1, FAR), np.random.default_rng(2)
    layers, points = random.integers(0, LAYERS + 1, 900), random.integers(-2000, 26_000, (900, 2)) + FAR
    # A ray through a corner must cross once or not at all.
    points[:300, 1] = rings.points[random.integers(0, len(rings.points), 300), 1]
    polygons, spots = shapely.polygons(outlines(rings)), shapely.points(points)[:, None]
    inside = shapely.contains(polygons, spots) & (layers[:, None] == rings.ring_layers)
    expected = np.where(
        inside.any(axis=1), np.where(inside, shapely.area(polygons), np.inf).argmin(axis=1), -1
    )
    clear = ~shapely.touches(polygons, spots).any(axis=1)
    found = searched(searching.rings_around, rings, layers, points)
    assert np.array_equal(found[clear], expected[clear])
    assert {-1, 1} == set(np.sign(rings.doubled_areas[expected[expected >= 0]]))


@pytest.mark.parametrize(("kind", "stage"), [("software", "cpu search"), ("discrete", "search")])
def test_points_are_located_on_the_host_beside_a_software_adapter(tuned, monkeypatch, kind, stage):
    monkeypatch.setattr(searching, "_device_pays", _device_pays)
    slicer, call = tuned(), Call("test", Settings(), None, None)
    slicer.warm_up()
    slicer._keeper.pipeline.adapter = replace(slicer._keeper.pipeline.adapter, kind=kind)
    rings = RingSet.of(Rings.of_loops([np.array(rectangle(0, 0, 9, 9))]))
    asked = rings, np.zeros(2, int), np.array([(4, 4), (12, 4)])
    assert slicer._run(call, lambda: searching.rings_around(call, *asked)).tolist() == [0, -1]
    assert {timing.stage for timing in call.timings()} & {"search", "cpu search", "fallback"} == {stage}


def test_rings_that_are_near(searched):
    ones, others, reaches = field(3, FAR), field(4, FAR), np.array([30.0, 0, 900, 5])
    near = np.zeros((ones.ring_count, others.ring_count), bool)
    for rings, other, table in ((ones, others, near), (others, ones, near.T)):
        corners = np.array([shapely.multipoints(loop) for loop in rings.loops()])[:, None]
        table |= shapely.dwithin(corners, outlines(other), reaches[other.ring_layers])
    near &= ones.ring_layers[:, None] == others.ring_layers
    found = searched(searching.rings_near, ones, others, reaches)
    assert np.unique(found.T, axis=0).tolist() == np.argwhere(near).tolist()
    assert near.sum() > 200


@pytest.mark.parametrize(("gap", "count"), [(10, 1), (11, 0)])
def test_a_corner_at_just_the_distance_is_near(searched, gap, count):
    slope = Rings.of_loops([np.array([(0, 0), (4000, 3000), (0, 3000)])])
    tip = np.array([2000 + 6, 1500 - gap + 2])
    wedge = Rings.of_loops([np.array([tip, tip + np.array([0, -500]), tip + np.array([500, -500])])])
    assert np.unique(searched(searching.rings_near, slope, wedge, np.array([10.0])), axis=1).shape[1] == count


def test_layers_in_which_rings_come_close(slicer):
    pairs = [[rectangle(0, 0, 90, 90), rectangle(90 + gap, 40, 200, 50)] for gap in (0, 24, 25, 500)]
    rings = Rings.stacked([Rings.of_loops(np.array(loops)) for loops in (*pairs, [rectangle(0, 0, 5, 5)])])
    call = Call("test", Settings(), None, None)
    found = slicer._run(call, lambda: searching.may_be_crowded(call, RingSet.of(rings), 24))
    assert found.tolist() == [True, True, False, False, False]


def test_more_pairs_than_were_expected_are_all_found(searched):
    bars = [np.array(rectangle(0, 20 * n, 10, 20 * n + 10)) for n in range(60)]
    ones, others = Rings.of_loops(bars), Rings.of_loops([bar + np.array([50, 0]) for bar in bars])
    assert (
        np.unique(searched(searching.rings_near, ones, others, np.array([2000.0])), axis=1).shape[1] == 3600
    )


def test_edges_on_the_outline_and_the_rings_that_may_span(searched):
    region, cutters, layers = field(5, FAR), regions(field(6, FAR)), []
    for whole, cutter in zip(regions(region), cutters, strict=True):
        parts = shapely.get_parts(shapely.orient_polygons(shapely.set_precision(whole - cutter, 1)))
        layers.append(Rings.of_loops([np.array(ring.coords)[:-1] for ring in shapely.get_rings(parts)]))
    polygons = Rings.stacked(layers)
    edges = RingEdges.of(polygons, np.arange(polygons.ring_count))
    middles = shapely.points(as_pairs(edges.starts + edges.ends) / 2)
    expected = np.empty(len(middles), bool)
    expected[edges.sources] = shapely.dwithin(middles, shapely.boundary(regions(region))[edges.layers], 2)
    found, may_span = searched(searching.edges_on_outline, polygons, region)
    long = edges.sources[edges.lengths > 6]
    assert np.array_equal(found[long], expected[long])
    assert 0.2 < expected.mean() < 0.8
    contacts = Contacts.of(edges, expected)
    assert may_span[edges.outers[(contacts.counts > 1) | (contacts.curls >= OPPOSITE)]].all()
    assert searched.engine == "cpu" or may_span.mean() < 0.8


def test_probes_confirm_most_overlaps_and_no_others(slicer):
    upper, lower = field(7, FAR), field(8, FAR + 1500)
    call = Call("test", Settings(), None, None)
    found = slicer._run(
        call, lambda: searching.surely_overlapping(call, RingSet.of(upper), RingSet.of(lower))
    )
    own = shapely.polygons(outlines(upper)) & regions(upper)[upper.ring_layers]
    overlaps = shapely.area(shapely.buffer(own & regions(lower)[upper.ring_layers], -5))
    overlaps[upper.doubled_areas < 0] = 0
    assert (overlaps[found] > 0).all()
    assert found[overlaps > shapely.area(own) / 4].mean() > 0.9


def test_chords_are_found_across_waists_and_webs(searched):
    waist = np.array([(0, 0), (900, 480), (1800, 0), (1800, 1000), (900, 520), (0, 1000)])
    holes = [np.rint(circle(1000, 200, (x, 3000)))[::-1] for x in (1500, 3560)]
    loops = [waist, np.array(rectangle(0, 1500, 5000, 4500)), *holes]
    rings = Rings.of_loops([loop.astype(np.int64) + FAR for loop in loops])
    _, middles, ways = searched(searching.chords_in, rings, 100.0)
    middles -= FAR * (1 + 1j)
    is_waist = middles == 900 + 500j
    assert np.abs(ways[is_waist]).min() == 40
    assert np.abs(ways[~is_waist]).min() == 60
    assert np.abs(middles[~is_waist] - (2530 + 3000j)).max() < 100


def test_the_device_misses_no_chord(slicer):
    rings, found = RingSet.of(field(9)), []
    for engine in ("gpu", "cpu"):
        call = Call("test", Settings(engine=engine), None, None)
        found.append(slicer._run(call, lambda call=call: searching.chords_in(call, rings, 500.0)))
        assert ("search" in {timing.stage for timing in call.timings()}) == (engine == "gpu")
    assert len(found[0][0]) > 500
    assert all(map(np.array_equal, *found))


def test_what_is_seen(searched):
    """A target, with a wall before it that has a window."""
    walls = [rectangle(400, -2000, 420, 300), rectangle(400, 500, 420, 2000)]
    region = Rings.of_loops([np.array(loop) + FAR for loop in walls])
    target = Rings.of_loops([np.rint(circle(150, 64, (800, 400))).astype(np.int64) + FAR])
    rows = [
        ((0, 400), (0, 400), (0, 0), True),
        ((0, 400), (0, 400), (1, 0), True),
        ((0, 400), (0, 400), (-1, 0), False),
        ((-400, 400), (-400, 400), (0, 0), False),
        ((380, 0), (380, 0), (0, 0), False),
        ((380, 0), (380, 400), (0, 0), True),
        ((380, 0), (440, 0), (0, 0), False),
        ((420, 0), (420, 0), (0, 0), True),
        ((650, 400), (650, 400), (0, 0), True),
    ]
    origins, eyes, aheads = (as_points(np.array([row[column] for row in rows])) for column in range(3))
    looks = Looks(np.zeros(len(rows), int), origins + FAR * (1 + 1j), eyes + FAR * (1 + 1j), aheads)
    assert searched(searching.sees, region, target, looks, 1000).tolist() == [row[3] for row in rows]


def test_an_eye_on_the_outline_sees_along_it(searched):
    region = Rings.of_loops([np.array([(0, 0), (20_000, 0), (20_000, 20_000), (5900, 5900)])])
    target = Rings.of_loops([np.array([(9455, 9302), (12_000, 9302), (12_000, 11_000)])])
    eyes = np.array([0, 5717 + 5717j, 5717 + 5718j])
    looks = Looks(np.zeros(3, int), eyes, eyes, 0 * eyes)
    assert searched(searching.sees, region, target, looks, 15_000).all()


def test_a_notch_of_a_few_steps_hides_nothing(searched):
    outline = [(0, 0), (3, 0), (9, -37), (9000, -37), (9000, 9000), (-900, 9000), (-900, 0)]
    target = Rings.of_loops([np.array([(3000, 10), (4000, 10), (4000, 500)])])
    eyes = np.array([0 - 1j])
    looks = Looks(np.zeros(1, int), eyes, eyes, 0 * eyes)
    assert searched(searching.sees, Rings.of_loops([np.array(outline)]), target, looks, 6000).all()


def test_the_device_sees_what_its_twin_sees(slicer):
    random, found = np.random.default_rng(10), []
    eyes = as_points(random.integers(0, 24_000, (400, 2)))
    moves, aheads = (as_points(random.integers(-50, 50, (400, 2))) for _ in range(2))
    looks = Looks(random.integers(0, LAYERS, 400), eyes + moves, eyes, aheads * (random.random(400) < 0.5))
    sets = RingSet.of(field(11)), RingSet.of(field(12))
    for engine in ("gpu", "cpu"):
        call = Call("test", Settings(engine=engine), None, None)
        found.append(slicer._run(call, lambda call=call: searching.sees(call, *sets, looks, 700)))
        assert "fallback" not in {timing.stage for timing in call.timings()}
    assert np.array_equal(*found)
    assert 0.2 < found[0].mean() < 0.8


def test_rings_in_no_order_are_sorted_and_stay_on_the_device(slicer):
    corners = np.random.default_rng(13).permutation(np.argwhere(np.ones((120, 120)))) * 100
    rings = Rings.of_loops(corners[:, None] + np.array(rectangle(0, 0, 50, 50)))
    call, layers = Call("test", Settings(), None, None), np.zeros(50, int)
    found = slicer._run(
        call, lambda: searching.rings_around(call, RingSet.of(rings), layers, corners[:50] + 9)
    )
    assert found.tolist() == list(range(50))
    assert "fallback" not in {timing.stage for timing in call.timings()}


@pytest.mark.parametrize("limit", ["turns", "work"])
def test_a_walk_that_is_too_long_is_left_to_the_cpu(tuned, limit):
    """A ray through the teeth of a comb meets every edge."""
    teeth = 3000 if limit == "turns" else 300
    comb = np.c_[np.arange(2 * teeth + 1) * 10, np.arange(2 * teeth + 1) % 2 * -100 + 200][::-1]
    comb = np.r_[comb, [(0, 0), (20 * teeth, 0)]]
    rings = RingSet.of(
        Rings.stacked([Rings.of_loops([loop]) for loop in (np.array(rectangle(0, 0, 9, 9)), comb)])
    )
    call, points = (
        Call("test", Settings(), None, None),
        [(5, 5), (20 * teeth - 1, 150), (20 * teeth - 10, 150)],
    )
    slicer = tuned(most_tests=256) if limit == "work" else tuned()
    found = slicer._run(
        call, lambda: searching.rings_around(call, rings, np.array([0, 1, 1]), np.array(points))
    )
    assert found.tolist() == [0, 1, -1]
    assert {"search", "fallback"} <= {timing.stage for timing in call.timings()}


def test_a_layer_with_more_questions_than_a_batch_holds_is_left_to_the_cpu(tuned, monkeypatch):
    rings = RingSet.of(Rings.stacked([Rings.of_loops([np.array(rectangle(0, 0, 9, 9))])] * 3))
    layers, slicer, threads = np.repeat([0, 1, 2], [5, 20_000, 7]), tuned(batch_segments=100), []
    before_each_run(monkeypatch, lambda _, recording: threads.append(recording.known.get(QUERY_COUNT, 0)))
    call, points = Call("test", Settings(), None, None), np.full((len(layers), 2), 4)
    assert np.array_equal(
        slicer._run(call, lambda: searching.rings_around(call, rings, layers, points)), layers
    )
    assert sorted(filter(None, threads)) == [5, 7]

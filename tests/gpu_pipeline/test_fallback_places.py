"""Each cause of a fallback is marked where it lies, with the number that was passed and its limit."""

import pickle
from dataclasses import fields

import numpy as np
import pytest
import shapely

from benchmarks.soups import random_soups
from gpu_pipeline import Fallback, Mesh, Settings
from gpu_pipeline.model.findings import deferred
from tests.gpu_pipeline.crowds import SPOT, fan, lattice, mesh_of, stitched
from tests.gpu_pipeline.exact import FILLS, Arrangement, edges_of
from tests.gpu_pipeline.internals import before_each_run
from tests.gpu_pipeline.sabotage import CHANGES, last_write
from tests.gpu_pipeline.soups import slice_soups
from tests.shapes import box, circle, rectangle, without_faces

pytestmark = pytest.mark.usefixtures("repeated_soups")

STEP = 1.0001e-4


@pytest.fixture(params=["gpu", "hybrid"])
def engine(request):
    return request.param


def given_up(stack, kind, measure):
    """The fallback of the first layer, which the GPU must have tried."""
    fallback = stack[0].fallback
    assert (stack.engine != "cpu", stack.reason, stack[0].state) == (True, None, "cpu")
    assert (fallback.kind, fallback.measure) == (kind, measure)
    if fallback.amount is not None:
        assert fallback.amount > fallback.limit
        assert f"{fallback.amount:,}" in fallback.reason and f"{fallback.limit:,}" in fallback.reason
    if fallback.spot is not None:
        assert list(fallback.spot) == fallback.places[0].tolist()
        assert (fallback.boxes[0, 0] <= fallback.places[0]).all()
        assert (fallback.places[0] <= fallback.boxes[0, 1]).all()
    return fallback


def crowded(slicer, loops, measure, engine="gpu"):
    stack = slicer.slice(mesh_of(loops), Settings(layer_height=1, engine=engine))
    return given_up(stack, "budget", measure)


def distance(fallback):
    assert len(fallback.places) == 1
    return np.abs(fallback.spot - SPOT).max()


def test_slivers_that_meet_in_one_point(slicer, engine):
    fallback = crowded(slicer, fan(), "segments in one cell", engine)
    assert distance(fallback) <= STEP
    edges = shapely.linestrings([[loop[at - 1], loop[at]] for loop in fan() for at in range(3)])
    meeting = shapely.intersects(edges, shapely.box(*fallback.boxes[0].ravel())).sum()
    assert (fallback.amount, fallback.limit) == (pytest.approx(meeting, abs=2), 4096)


@pytest.mark.parametrize("degrees", [360, 40, 2])
def test_too_many_pair_tests(tuned, degrees):
    """A narrow fan crowds several cells alike."""
    fallback = crowded(tuned(most_tests=25_600), fan(200, degrees), "pair tests in one layer")
    assert distance(fallback) <= 2 * STEP
    assert fallback.amount >= 400**2 - 256 and fallback.limit == 25_600


def test_the_worse_of_two_crowded_spots_is_marked(tuned):
    loops = [*fan(150, spot=np.array([-70, 50])), *fan(400), *fan(150, spot=np.array([90, -80]))]
    assert distance(crowded(tuned(most_tests=20_000), loops, "pair tests in one layer")) <= STEP


def test_too_many_crossings_to_order(tuned):
    fallback = crowded(tuned(most_tests=1 << 20), lattice(40), "pair tests in one layer")
    assert distance(fallback) <= 0.3 + STEP
    # The members of all cells together could not pass the limit.
    assert fallback.amount > 10 * (8 * 40) ** 2


def test_too_many_events_on_one_segment(slicer, engine):
    fallback = crowded(slicer, stitched(), "events on one segment", engine)
    assert distance(fallback) <= 0.105 + STEP
    # Each stitch joins and leaves the edge, and the two sides above them touch it.
    assert (fallback.amount, fallback.limit) == (2 * 2100 + 2, 4096)


def test_the_place_and_the_number_do_not_depend_on_timing_or_batches(tuned):
    crowds = [*lattice(40), *(np.add(loop, (40, 40)) for loop in lattice(40))]
    soups, seen = [[1e4 * loop for loop in crowds]] * 3, set()
    for batch_segments in (700, 5000, 5000):
        stack = slice_soups(tuned(most_tests=1 << 22, batch_segments=batch_segments), soups)
        found = [layer.fallback for layer in stack]
        seen |= {(one.reason, one.places.tobytes(), one.boxes.tobytes()) for one in found}
    assert len(seen) == 1


def spoilt(slicer, monkeypatch, soup, array, index, change, field=None):
    def spoil(_, recording):
        if site := last_write(recording, array, index, field):
            site.spoil(recording, change)

    before_each_run(monkeypatch, spoil)
    return slice_soups(slicer, [soup])


def test_rings_that_do_not_close(slicer, monkeypatch):
    square = rectangle(0, 0, 10, 10)
    stack = spoilt(slicer, monkeypatch, [square], "pieces", 1, "one more", "end")
    fallback = given_up(stack, "self-check", "loose ends")
    assert (fallback.places.tolist(), fallback.amount, fallback.limit) == ([[11, 10]], 1, 0)


def test_a_search_without_end_at_one_corner(slicer, monkeypatch):
    """The first piece is made its own neighbour in its hash chain, so a search for its start never ends."""

    def spoil(_, recording):
        if site := last_write(recording, "chains", 0):
            site.spoil(recording, "one")

    monkeypatch.setitem(CHANGES, "one", (0, 1))
    before_each_run(monkeypatch, spoil)
    triangle = np.array([(5, 7), (30, 7), (5, 40)])
    fallback = given_up(slice_soups(slicer, [[triangle]]), "budget", "boundary pieces at one corner")
    assert fallback.places[0].tolist() in triangle.tolist()
    assert (fallback.amount, fallback.limit) == (4097, 4096)


@pytest.mark.parametrize("corners", [3, 64])
def test_a_walk_without_end(slicer, monkeypatch, corners):
    """A piece of the first ring is made its own successor. Only the longer ring has runs."""
    ring = np.rint(circle(1000, corners)).astype(int)
    stack = spoilt(slicer, monkeypatch, [ring, rectangle(3000, 0, 3010, 10)], "successors", 1, "one less")
    fallback = given_up(stack, "budget", "boundary pieces in one walk")
    assert fallback.places[0].tolist() in ring[:2].tolist()
    assert (fallback.amount, fallback.limit) == (4097, 4096)


@pytest.mark.parametrize("rounds", [0, 1, 2])
def test_where_rounding_kept_moving(tuned, rounds):
    soups = random_soups(1, 30, ["slivers", "lattice"])
    stack = slice_soups(tuned(settling_rounds=rounds), soups)
    assert stack.fallbacks
    for index, fallback in stack.fallbacks.items():
        boundary = Arrangement(edges_of(soups[index])).boundary(FILLS["nonzero"])
        for _ in range(rounds):
            edges = [tuple(tuple((2 * x + 1) // 2 for x in point) for point in edge) for edge in boundary]
            boundary = Arrangement([(a, b) for a, b in edges if a != b]).boundary(FILLS["positive"])
        moved = [[(2 * x + 1) // 2 for x in point] for point, _ in boundary if any(x % 1 for x in point)]
        assert fallback.places[0].tolist() in moved
        assert (fallback.measure, fallback.amount, fallback.limit) == (
            "rounds of settling",
            rounds + 1,
            rounds,
        )


def test_counts_that_disagree_name_no_place(slicer, monkeypatch):
    stack = spoilt(slicer, monkeypatch, [rectangle(0, 0, 10, 10)], "layers", 0, "one more", "piece_count")
    fallback = given_up(stack, "self-check", "counts that disagree")
    assert (fallback.places.shape, fallback.boxes.shape, fallback.amount) == ((0, 2), (0, 2, 2), None)
    assert "no place" in fallback.reason


def test_a_layer_that_is_too_large_is_at_fault_as_a_whole(tuned, engine):
    ring = np.rint(circle(5e8, 10_000)).astype(int)
    stack = slice_soups(tuned(device_bytes=1 << 20), [[ring]], engine=engine)
    fallback = given_up(stack, "capacity", "bytes of device memory")
    assert fallback.boxes.tolist() == [[ring.min(axis=0).tolist(), ring.max(axis=0).tolist()]]
    assert (len(fallback.places), fallback.spot) == (0, None)
    # A fifth of the budget is the cache's.
    assert fallback.limit == pytest.approx(0.8 * (1 << 20), abs=1)


def test_a_gap_has_a_box_and_no_number(slicer):
    fallback = slicer.slice(without_faces(box((1, 2, 0), (4, 3, 1)), 0, 4), Settings(layer_height=1))[
        0
    ].fallback
    assert (fallback.measure, fallback.amount, fallback.limit) == ("", None, None)
    assert fallback.boxes.tolist() == [[[1, 2], [4, 2]]]


def test_an_open_layer_that_is_also_crowded_puts_the_crowd_first(tuned, engine):
    mesh = Mesh.joined([mesh_of(fan(200)), without_faces(box((40, 0, 0), (42, 2, 1)), 0, 4)])
    stack = tuned(most_tests=20_000).slice(mesh, Settings(layer_height=1, engine=engine))
    for one in (stack, pickle.loads(pickle.dumps(stack))):
        fallback = given_up(one, "open", "pair tests in one layer")
        assert fallback.places.tolist() == [SPOT.tolist(), [40, 0], [42, 0]]


@pytest.mark.parametrize("name", [one.name for one in fields(Fallback)])
def test_any_field_of_a_deferred_fallback_may_be_read_first(name):
    made = Fallback("open", "Both.", measure="loose ends", amount=2, limit=0, spot=(1, 2))
    assert getattr(deferred("open", lambda: made, 0, False), name) is getattr(made, name)

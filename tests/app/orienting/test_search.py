import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from app.orienting import best_orientations, facets
from app.orienting.search import best_trials
from app.orienting.wording import figures_sentence
from app.problems import list_problems
from gpu_pipeline import Assembly, CancelledError, CancelToken, InputError, Mesh, Settings, Slicer
from tests.app.orienting.parts import DOWN, UP, block, rod, scan, stool, turned, united
from tests.shapes import box, inside_out, sheet, without_faces


@pytest.fixture(scope="module")
def slicer():
    with Slicer(cache_bytes=0) as slicer:
        yield slicer


@pytest.fixture
def search(slicer):
    return lambda solid, **given: best_orientations(
        slicer, solid, Settings(**{"engine": "cpu", "layer_height": 1} | given)
    )


def figures(one):
    return pytest.approx((one.overhang_area, one.islands, one.contact_area, one.height), abs=0.05)


def test_a_stool_goes_on_its_seat_by_an_exact_half_turn(search):
    best, *others = search(stool())
    assert best.turn.tolist() == [[1, 0, 0], [0, -1, 0], [0, 0, -1]]
    assert (figures(best), best.stands) == ((0, 0, 320, 10), True)
    (present,) = [one for one in others if one.is_present]
    # The seat, less the leg grown by a millimetre with round corners.
    assert figures(present) == (320 - (16 + 16 + np.pi), 0, 16, 10)


@pytest.mark.parametrize("seed", range(3))
def test_the_best_side_does_not_depend_on_the_start_and_is_reached_by_the_least_turn(search, seed):
    start = Rotation.random(random_state=seed).as_matrix()
    askew = turned(stool(), start)
    best = search(askew)[0]
    assert best.turn @ start @ UP == pytest.approx(DOWN, abs=1e-9)
    assert Rotation.from_matrix(best.turn).magnitude() == pytest.approx(np.arccos(start @ UP @ DOWN))
    before, after = askew.bounds, askew.transformed(best.matrix).bounds
    assert [*after.mean(axis=0)[:2], after[0, 2]] == pytest.approx([*before.mean(axis=0)[:2], before[0, 2]])


def test_the_engines_agree(slicer):
    askew, found = turned(stool(), Rotation.from_euler("xy", [1, 2]).as_matrix()), {}
    for engine in ("cpu", "gpu", "hybrid"):
        trials = best_trials(slicer, askew, Settings(engine=engine, layer_height=2))
        assert {stack.engine for one in trials for stack in (one.stack, *one.checks.values())} == {engine}
        found[engine] = [one.orientation.turn.tolist() for one in trials]
    assert found["cpu"] == found["gpu"] == found["hybrid"]


def test_a_well_placed_part_is_left_alone_and_its_equals_are_not_offered(search):
    found = search(box((0, 0, 0), (10, 10, 10)))
    assert [one.is_present for one in found] == [True]
    assert np.array_equal(found[0].matrix, np.eye(4))
    ball = trimesh.creation.icosphere(2, 10)
    assert search(ball)[0].height == pytest.approx(20, abs=0.4)
    # Lying down would gain this block next to nothing.
    assert search(box((0, 0, 0), (10, 10, 10.05)))[0].is_present


def test_a_cube_on_its_edge_has_no_overhang_but_is_laid_on_a_face(search):
    on_edge = turned(box((0, 0, 0), (10, 10, 10)), Rotation.from_euler("x", 45, degrees=True).as_matrix())
    best, present = search(on_edge, layer_height=0.2)
    assert (figures(best), best.stands) == ((0, 0, 100, 10), True)
    assert (figures(present), present.stands) == ((0, 0, 2, 200**0.5), False)


def test_the_figures_are_those_of_the_checks_with_the_same_settings(slicer, search):
    hook = united(
        block((0, 0, 0), (9, 9, 12)), block((0, 0, 10), (20, 9, 12)), block((17, 0, 5), (20, 9, 12))
    )
    given = {"axis": "y", "units": "cm", "scale": 0.2, "first_layer_height": 0.3, "overhang_angle": 60}
    found = search(turned(hook, [[1, 0, 0], [0, 0, 1], [0, -1, 0]]), **given)
    assert [one.islands for one in found if one.is_present] == [1]
    for one in found:
        placed = turned(hook, [[1, 0, 0], [0, 0, 1], [0, -1, 0]]).transformed(one.matrix)
        stack = slicer.slice(placed, Settings(engine="cpu", layer_height=1, check=True, **given))
        problems = list_problems(slicer, stack)
        overhang, bridges = (
            sum(problem["amount"] for problem in problems if problem["kind"] == kind)
            for kind in ("overhang", "bridge")
        )
        assert figures(one) == (
            overhang,
            len(stack.checks["islands"].ring_areas),
            stack.areas[0],
            stack.size[2],
        )
        assert one.bridge_area == pytest.approx(bridges, abs=0.05)


def test_a_bridge_is_no_overhang(search):
    legs = block((0, 0, 0), (4, 10, 8)), block((26, 0, 0), (30, 10, 8))
    (present,) = [one for one in search(united(*legs, block((0, 0, 8), (35, 10, 10)))) if one.is_present]
    # Each stops a millimetre short of what holds it.
    assert (present.overhang_area, present.bridge_area) == pytest.approx((4 * 10, 20 * 10), abs=0.05)
    assert figures_sentence(present).startswith("40 mm² of overhang, 200 mm² of bridges, 0 islands")


def test_a_side_whose_faces_look_worst_wins_if_they_are_bridges(search):
    """A dome, with slots through it whose ceilings are many times as large as its base."""
    dome = trimesh.creation.icosphere(2, 20).intersection(block((-20, -20, 0), (20, 20, 20)))
    slots = [block((-9, -9, z), (9, 9, z + 1)) for z in range(1, 13, 2)]
    start = Rotation.from_euler("xy", [1, 2]).as_matrix()
    best = search(turned(united(trimesh.boolean.difference([dome, *slots])), start), layer_height=0.5)[0]
    assert best.turn @ start @ UP == pytest.approx(UP, abs=1e-4)
    assert (best.overhang_area, best.bridge_area) == pytest.approx((0, 6 * 17**2), abs=1)


@pytest.mark.parametrize(("seed", "scale", "resin"), [(0, 1, False), (1, 4, False), (2, 1, True)])
def test_a_scan_stands_on_its_bumpy_base(search, seed, scale, resin):
    start = Rotation.random(random_state=seed).as_matrix()
    given = {"layer_height": 0.5 * scale, "first_layer_height": 0.05, "scale": scale, "resin": resin}
    best = search(turned(scan(), start), **given)[0]
    assert best.turn @ start @ UP @ UP > np.cos(np.radians(2))
    assert best.stands and best.contact_area < 20 * scale**2 < 400 * scale**2 < best.base_area
    assert "on the bed under a base of" in figures_sentence(best)


def test_the_base_is_the_mean_section_of_the_lowest_fortieth_of_the_thickness(search):
    wedge = trimesh.convex.convex_hull([(x, y, z) for x in (0, 5) for y, z in ((0, 0), (-5, 4), (5, 4))])
    (present,) = [one for one in search(wedge, layer_height=0.05) if one.is_present]
    # The thickness is 4 mm, and the lowest 0.1 mm are on average 0.125 mm wide.
    assert (present.base_area, present.stands) == (pytest.approx(5 * 0.125), False)


@pytest.mark.parametrize("height", [3, 40])
def test_raised_lettering_is_no_bumpy_base(search, height):
    letters = [block((x, 15, -0.2), (x + 2, 45, 1)) for x in (10, 30, 50)]
    sign = united(rod(40, (30, 30, 0), (30, 30, height)), *letters)
    assert search(sign, layer_height=2, first_layer_height=0.2)[0].turn @ UP == pytest.approx(DOWN)


@pytest.mark.parametrize("angle", [0, 2])
def test_a_flat_that_a_negative_cuts_is_a_side_to_stand_on(search, angle):
    ball, start = trimesh.creation.icosphere(3, 10), Rotation.from_euler("y", angle).as_matrix()
    cut = Assembly([Mesh(ball.vertices, ball.faces)], [box((-11, -11, -12), (11, 11, -5.9))])
    best = search(turned(cut, start), layer_height=0.5)[0]
    assert best.turn @ start @ UP == pytest.approx(UP, abs=1e-6)
    assert (best.islands, best.stands, best.height) == (0, True, pytest.approx(15.9))
    assert best.contact_area == pytest.approx(np.pi * (100 - 5.75**2), rel=0.02)
    assert best.overhang_area < 1


def test_a_long_part_is_judged_in_thicker_layers_on_its_real_first_layer(search):
    roof = trimesh.convex.convex_hull([(x, y, z) for x in (0, 90) for y, z in ((0, 0), (-5, 5), (5, 5))])
    (present,) = [one for one in search(roof, layer_height=0.1) if one.is_present]
    assert (present.layer_height, present.contact_area) == (0.3, pytest.approx(90 * 0.1))


def test_a_pocket_that_a_negative_cuts_goes_up(search):
    cup = Assembly([box((0, 0, 0), (20, 20, 20))], [box((2, 2, -1), (18, 18, 15))])
    assert figures(search(cup)[0]) == (0, 0, 400, 20)


@pytest.mark.parametrize(
    ("broken", "fill"),
    [
        (inside_out(stool()), "nonzero"),
        (inside_out(stool()), "negative"),
        (without_faces(stool(), 0), "nonzero"),
    ],
)
def test_a_broken_mesh_is_turned_as_the_whole_one(search, broken, fill):
    assert search(broken, fill=fill)[0].turn @ UP == pytest.approx(DOWN)


def test_what_has_no_volume_stays_as_it_is(search):
    (only,) = search(sheet([(0, 0), (30, 0), (60, 0)], 0, 5))
    assert (only.is_present, only.contact_area, only.in_doubt) == (True, 0, True)
    assert [one.is_present for one in search(stool(), fill="negative")] == [True]
    with pytest.raises(InputError, match="too thin"):
        search(Mesh([(0, 0, 0), (9, 0, 0), (0, 9, 0)], [(0, 1, 2)]))


def test_a_side_too_thin_to_slice_is_passed_over(search):
    found = search(box((0, 0, 0), (10, 20, 0.3)))
    assert [round(one.height) for one in found] == [10, 20]


def test_a_huge_mesh_finds_feet_that_its_sample_misses(search, monkeypatch):
    feet = [block((x, y, -1), (x + 0.5, y + 0.5, 1)) for x in (0, 19.5) for y in (0, 19.5)]
    start = Rotation.from_euler("xy", [1, 2]).as_matrix()
    part = turned(united(block((0, 0, 0), (20, 20, 3)), *feet), start)
    monkeypatch.setattr(facets, "_MOST_FACETS", 12)
    monkeypatch.setattr(facets, "_MOST_HULL_POINTS", 0)
    sample = facets.Facets.of([part], CancelToken())
    assert len(sample.areas) <= 12
    assert facets.hull_of([part], sample, CancelToken()).volume == pytest.approx(20 * 20 * 4)
    assert figures(search(part)[0]) == (0, 0, 400, 4)


def test_progress_rises_to_one_and_a_cancel_stops_it(slicer):
    settings, seen, token = Settings(engine="cpu", layer_height=1), [], CancelToken()
    best_orientations(slicer, stool(), settings, seen.append)
    assert np.diff(seen).min() > -1e-12
    assert seen[-1] == 1
    with pytest.raises(CancelledError):
        best_orientations(slicer, stool(), settings, lambda _: token.cancel(), token)


def test_another_cost_gives_another_ranking(slicer, monkeypatch):
    monkeypatch.setattr("app.orienting.search.filament_cost", lambda one, _: -one.height)
    settings = Settings(engine="cpu", layer_height=1)
    tallest = best_trials(slicer, box((0, 0, 0), (30, 10, 5)), settings)
    assert [one.orientation.height for one in tallest] == [30, 10, 5]

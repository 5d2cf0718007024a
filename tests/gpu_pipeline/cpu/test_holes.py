"""Layers that cross the holes of a mesh, against those of the intact solid."""

import pickle
from functools import reduce
from itertools import pairwise

import numpy as np
import pytest
import shapely
from scipy.spatial.transform import Rotation
from trimesh import creation

from app.problems.flags import layers_left_open
from gpu_pipeline import Assembly, Mesh, Settings
from tests.broken_solids import SOLIDS, many_small_holes, one_large_hole, tilted_solid, with_holes
from tests.gpu_pipeline.expectations import assert_regions, made_by
from tests.shapes import box, circle, inside_out, prism, sheet, unwelded, without_faces

CUBE = box((0, 0, 0), (20, 20, 20))


@pytest.fixture
def sliced(slicer, engine):
    def slice_it(model, **settings):
        stack = slicer.slice(model, Settings(**{"layer_height": 2, "engine": engine} | settings))
        assert (stack.engine, stack.reason) == (engine, None)
        assert {fallback.kind for fallback in stack.fallbacks.values()} <= {"open"}
        return stack

    return slice_it


def shape_of(layer):
    rings = (shapely.Polygon(ring).buffer(0) for ring in layer.rings)
    return reduce(shapely.symmetric_difference, rings, shapely.Polygon())


def hull_section(points, z):
    """A bridge and the outline that it stands for both lie in the hull of the hole's corners."""
    low, high = points[points[:, 2] <= z, None], points[None, points[:, 2] > z]
    crossings = low + (high - low) * ((z - low[..., 2:]) / (high - low)[..., 2:])
    # A line through the points has their hull, and is far quicker to make than a set of them.
    return shapely.LineString(crossings.reshape(-1, 3)[:, :2]).convex_hull


@pytest.mark.parametrize("pick", [one_large_hole, many_small_holes])
@pytest.mark.parametrize("kind", SOLIDS)
def test_a_solid_with_holes_differs_from_the_intact_one_only_within_them(sliced, kind, pick):
    for seed in range(3):
        random = np.random.default_rng([seed, *kind.encode()])
        solid = tilted_solid(kind, random)
        holes = pick(solid, random)
        intact = sliced(Mesh(solid.vertices, solid.faces), layer_height=4)
        broken = sliced(with_holes(solid, holes), heights=intact.z + _floor(solid) - _floor(solid, holes))
        corners = [solid.triangles[hole].reshape(-1, 3) - [0, 0, _floor(solid)] for hole in holes]
        edges, uses = np.unique(solid.faces_unique_edges[np.concatenate(holes)], return_counts=True)
        rim_heights = solid.vertices[solid.edges_unique[edges[uses == 1]], 2] - _floor(solid)
        assert (len(intact.fallbacks), broken.warnings) == (0, ())
        assert_regions(broken)
        for layer, expected in zip(broken, intact, strict=True):
            hulls = shapely.union_all([hull_section(one, expected.z).buffer(1e-3) for one in corners])
            is_open = ((rim_heights[:, 0] <= expected.z) != (rim_heights[:, 1] <= expected.z)).any()
            assert (layer.source == "cpu" and layer.fallback is not None) == is_open
            wrong = shape_of(layer).symmetric_difference(shape_of(expected)).difference(hulls)
            assert wrong.area < 0.01, f"Seed {seed}, layer {layer.index}"


def _floor(solid, holes=None):
    return solid.bounds[0, 2] if holes is None else with_holes(solid, holes).bounds[0, 2]


def test_a_cube_that_lacks_a_triangle_loses_nothing_and_says_how_wide_the_gaps_are(sliced):
    stack = sliced(without_faces(CUBE, 0))
    assert (stack.areas.tolist(), stack.warnings) == ([400] * 10, ())
    assert [layer.reason for layer in stack] == [
        f"Open contour: a gap of {gap} mm was bridged." for gap in range(19, 0, -2)
    ]


def test_a_limit_other_than_the_default_is_strict_and_the_loss_is_told(sliced):
    stack = sliced(without_faces(CUBE, 0), max_gap=12)
    assert stack.areas.tolist() == [0] * 4 + [400] * 6
    assert stack.warnings == ("A contour stayed open in 4 layers, from 1 to 4, and adds no area there.",)


def test_a_hole_in_the_wall_of_a_bore_leaves_the_bore(sliced):
    tube = creation.annulus(20, 30, 10, sections=6)
    inner = np.flatnonzero(np.hypot(*tube.triangles[..., :2].T).max(axis=0) < 21)
    stack = sliced(without_faces(Mesh(tube.vertices, tube.faces), inner[0]))
    assert {(layer.outers, layer.holes, layer.source) for layer in stack} == {(1, 1, "cpu")}
    assert stack.volume == pytest.approx(tube.volume, rel=1e-5)


def test_a_dome_is_solid_and_a_bent_sheet_is_not(sliced):
    half = creation.icosphere(2, 30).intersection(creation.box(bounds=[(0, -40, -40), (40, 40, 40)]))
    dome = sliced(Mesh(half.vertices, half.faces[half.triangles_center[:, 0] > 1e-3]))
    assert dome.areas == pytest.approx(sliced(Mesh(half.vertices, half.faces)).areas, abs=0.01)
    bent = sliced(sheet([(0, 0), (30, 0), (30, 30)], 0, 4))
    assert (bent.volume, [len(layer.fallback.open_chains) for layer in bent]) == (0, [1, 1])


def test_bridges_never_join_separate_meshes(sliced):
    halves = [sheet(path, 0, 2) for path in ([(20, 30), (0, 15), (20, 0)], [(21, 0), (41, 15), (21, 30)])]
    assert sliced(Mesh.joined(halves)).areas.tolist() == [630]
    assert sliced(Assembly(halves)).areas.tolist() == [0]


@pytest.mark.parametrize(("apart", "aside", "area"), [(5, 0, 900), (5, 15, 800), (80, 0, 800)])
def test_open_boxes_are_one_post_only_if_they_are_in_line_and_near(sliced, apart, aside, area):
    right = without_faces(box((20 + apart, aside, 0), (40 + apart, 20 + aside, 20)), 3, 7)
    assert sliced(Mesh.joined([without_faces(CUBE, 1, 5), right])).areas.tolist() == [area] * 10


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("degrees", [0, 37, 90, 200])
@pytest.mark.parametrize("ends", [(0, 4), (1, 3), (0, 3, 6), (2, 5, 7, 1)])
def test_inner_walls_take_no_area(sliced, ends, degrees, way):
    corners = circle(20, 8)
    walls = [sheet(corners[[a, b]][::way], 0, 4) for a, b in pairwise(ends)]
    turn = np.eye(4)
    turn[:3, :3] = Rotation.from_euler("z", degrees, degrees=True).as_matrix()
    mesh = unwelded(Mesh.joined([*walls, prism(corners, 0, 4)])).transformed(turn)
    assert sliced(mesh).areas == pytest.approx([800 * 2**0.5] * 2, abs=1e-2)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(
    "path",
    [[(0, 0), (12, 8), (20, 0)], [(5, 5), (9, 5), (9, 13), (5, 13)], [(4, 4), (10, 12), (12, 4)]],
    ids=["bent wall", "channel", "fold"],
)
def test_a_bent_sheet_in_a_solid_takes_no_area(sliced, path, way):
    assert sliced(Mesh.joined([CUBE, sheet(path[::way], 0, 20)])).areas.tolist() == [400] * 10


def test_a_cavity_with_a_hole_stays_a_cavity(sliced):
    cavity = without_faces(inside_out(box((-20, -20, 0), (20, 20, 20))), 0, 4)
    stack = sliced(Mesh.joined([box((-30, -30, -2), (30, 30, 22)), cavity]))
    assert (stack.areas.tolist(), stack.warnings) == ([3600, *[2000] * 10, 3600], ())


def test_a_second_slice_is_like_the_first_and_its_flags_can_be_pickled(sliced):
    mesh = without_faces(CUBE, 0)
    first, again = sliced(mesh), sliced(mesh, layer_height=4)
    assert (first.volume, again.volume, len(again.fallbacks)) == (8000, 8000, 5)
    copied = pickle.loads(pickle.dumps(dict(again.fallbacks)))
    assert (copied[0].reason, copied[0].bridges.tolist()) == (again[0].reason, [[[2, 0], [20, 0]]])


def test_a_clean_mesh_is_never_examined(slicer, engine):
    hollow = Mesh.joined([box((-1, -1, -1), (21, 21, 21)), inside_out(CUBE)])
    stack = made_by(engine, slicer.slice(hollow, Settings(engine=engine)))
    assert {timing.stage for timing in stack.timings} & {"fallback", "shells"} == set()


def test_a_larger_limit_never_leaves_more_layers_open(slicer):
    ring, counts = creation.torus(20, 7, 16, 8), []
    for seed in range(3):
        torn = Mesh(ring.vertices, ring.faces[np.random.default_rng(seed).random(len(ring.faces)) > 0.2])
        stacks = [
            slicer.slice(torn, Settings(engine="cpu", layer_height=1.7, max_gap=limit))
            for limit in (0, 6, 10, 11, 50)
        ]
        lost = [set(layers_left_open(stack.fallbacks)) for stack in stacks]
        assert all(wider <= narrower for narrower, wider in pairwise(lost)), seed
        counts.append(len(lost[0]) - len(lost[-1]))
    assert min(counts) > 0

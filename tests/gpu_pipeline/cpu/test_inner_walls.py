"""Walls within a skin, in any number, direction and winding, against the skin alone."""

import threading
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
import shapely
import trimesh
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from app.mending import mend
from app.problems import list_problems
from app.problems.flags import layers_left_open
from gpu_pipeline import Assembly, CancelledError, CancelToken, Mesh, Settings
from tests.gpu_pipeline.flooding import mesh_of
from tests.shapes import box, circle, inside_out, prism, rectangle, sheet, unwelded, without_faces


def cells_in_space(random):
    """The skin of some tetrahedra, and their other faces."""
    points = random.uniform(0, 30, (25, 3))
    faces = [
        corners[face] if np.linalg.det(points[corners[1:]] - points[corners[0]]) > 0 else corners[face][::-1]
        for corners in Delaunay(points).simplices
        for face in ([0, 2, 1], [0, 1, 3], [1, 2, 3], [2, 0, 3])
    ]
    uses = Counter(frozenset(face) for face in faces)
    skin = [face for face in faces if uses[frozenset(face)] == 1]
    return Mesh(points, skin), [Mesh(points, [sorted(face)]) for face, count in uses.items() if count == 2]


def cubes(is_solid, lids=True):
    """The skin of a block of cubes, and the squares between them."""
    padded, skin, walls = np.pad(is_solid, 1), [], []
    for axis, cell in product(range(3), np.ndindex(*np.subtract(padded.shape, 1))):
        ahead, u, v = np.roll(np.eye(3, dtype=int), -axis, axis=0)
        corners = 4.0 * (cell + ahead + np.array([0 * u, u, u + v, v]))
        square, here, there = Mesh(corners, [(0, 1, 2), (0, 2, 3)]), padded[cell], padded[tuple(cell + ahead)]
        if here and there:
            walls.append(square)
        elif here != there and (lids or axis < 2):
            skin.append(square if here else inside_out(square))
    return Mesh.joined(skin), walls


def _less(shape, taken):
    is_solid = np.ones(shape, bool)
    is_solid[taken] = False
    return is_solid


def chords(random):
    """In a tube without lids: straight and bent walls, which cross and meet anywhere."""
    corners, walls = circle(20, 12), []
    for ends in random.permutation(list(combinations(range(12), 2)))[:9]:
        bends = random.uniform(-12, 12, (random.integers(3), 2))
        walls.append(sheet([corners[ends[0]], *bends, corners[ends[1]]], 0, 8))
    return sheet([*corners, corners[0]], 0, 8), walls


def loose_grid(random, heights=(20,)):
    """Walls that share no edge with the skin."""
    steps = list(product(range(4, 20, 4), range(0, 20, 4)))
    paths = [np.array([(a, b), (a, b + 4)])[:, ::way] for a, b in steps for way in (1, -1)]
    return box((0, 0, 0), (20, 20, 20)), [sheet(path, 0, random.choice(heights)) for path in paths]


def scattered(random):
    walls = [sheet(random.uniform(1, 19, (random.integers(2, 4), 2)), 1, 19) for _ in range(20)]
    return box((0, 0, 0), (20, 20, 20)), walls


def spokes(random):
    """From a bore to the outside, without lids."""
    outer, inner = circle(20, 16), circle(8, 16)
    skin = Mesh.joined([sheet([*outer, outer[0]], 0, 12), sheet([inner[0], *inner[::-1]], 0, 12)])
    return skin, [sheet([inner[at], outer[at]], 0, 12) for at in range(0, 16, 2)]


KINDS = {
    "tetrahedra": cells_in_space,
    "grid": lambda _: cubes(np.ones((5, 5, 1), bool)),
    "grid without lids": lambda _: cubes(np.ones((5, 5, 2), bool), lids=False),
    "lattice": lambda _: cubes(np.ones((4, 4, 4), bool)),
    "notched lattice": lambda _: cubes(_less((4, 4, 3), np.s_[1:3, 2:])),
    "lattice with a bore": lambda _: cubes(_less((5, 5, 2), np.s_[2, 2])),
    "lattice with a cavity": lambda _: cubes(_less((4, 4, 4), np.s_[1:3, 1:3, 1:3])),
    "chords": chords,
    "spokes": spokes,
    "loose grid": loose_grid,
    "uneven grid": lambda random: loose_grid(random, np.arange(11, 20)),
    "scattered": scattered,
}


def walled(kind, seed):
    """The skin, and the same with most of its walls, each facing either way. Odd seeds are tilted."""
    random = np.random.default_rng([seed, *kind.encode()])
    skin, walls = KINDS[kind](random)
    share = 1 if "cavity" in kind else random.choice([0.8, 1])
    walls = [inside_out(wall) if random.random() < 0.5 else wall for wall in walls if random.random() < share]
    turn = np.eye(4)
    if seed % 2:
        has_lids = "without" not in kind and kind not in ("chords", "spokes")
        turn[:3, :3] = Rotation.from_rotvec(random.normal(size=3) * [has_lids, has_lids, 1]).as_matrix()
    return skin.transformed(turn), unwelded(Mesh.joined([*walls, skin])).transformed(turn)


@pytest.mark.parametrize("kind", KINDS)
def test_inner_walls_change_no_layer_and_lose_nothing(slicer, engine, kind):
    settings = Settings(layer_height=3.1, engine=engine)
    for seed in range(2):
        skin, mesh = walled(kind, seed)
        stack, expected = slicer.slice(mesh, settings), slicer.slice(skin, settings)
        assert (stack.engine, len(stack.fallbacks) > 0, len(expected.fallbacks)) == (engine, True, 0)
        assert stack.areas == pytest.approx(expected.areas, abs=0.02), seed
        assert (stack.warnings, layers_left_open(stack.fallbacks)) == ((), []), seed


@pytest.mark.parametrize("kind", KINDS)
def test_filling_takes_the_walls_out_and_nothing_else(slicer, kind):
    settings = Settings(layer_height=3.1, engine="cpu")
    for seed in range(2):
        skin, mesh = walled(kind, seed)
        solid = mend(mesh, fill_holes=True, turn_shells=True, is_3mf=False, cancel=CancelToken()).solid
        stack = slicer.slice(solid, settings)
        assert stack.areas == pytest.approx(slicer.slice(skin, settings).areas, abs=0.02), seed
        assert len(stack.fallbacks) == 0


@pytest.mark.parametrize("seed", [2, 4, 10, 14, 31])
def test_walls_that_cross_take_nothing_from_a_skin_that_is_partly_doubled(slicer, seed):
    stack = slicer.slice(walled("chords", seed)[1], Settings(layer_height=8, engine="cpu"))
    assert (stack.areas.tolist(), stack.warnings) == ([pytest.approx(1200, abs=0.02)], ())


@pytest.mark.parametrize("same_diagonal", [True, False])
def test_a_face_with_a_copy_on_its_back_does_not_open_a_shell_without_lids(slicer, same_diagonal):
    corners = rectangle(0, 0, 20, 20)
    copy = inside_out(sheet(corners[:2], 0, 4)) if same_diagonal else sheet(corners[1::-1], 0, 4)
    mesh = Mesh.joined([sheet([*corners, corners[0]], 0, 4), copy])
    mended = mend(mesh, fill_holes=True, turn_shells=True, is_3mf=False, cancel=CancelToken())
    for solid in (mesh, mended.solid):
        stack = slicer.slice(solid, Settings(layer_height=2, engine="cpu"))
        assert (stack.areas.tolist(), stack.warnings) == ([400, 400], ())


def test_a_cancel_does_not_wait_for_the_solver(monkeypatch):
    cancel, released = CancelToken(), threading.Event()

    def stuck(*_, **__):
        cancel.cancel()
        released.wait(60)

    monkeypatch.setattr("scipy.optimize.milp", stuck)
    with pytest.raises(CancelledError):
        mend(walled("chords", 2)[1], fill_holes=True, turn_shells=False, is_3mf=False, cancel=cancel)
    released.set()


@pytest.mark.parametrize("way", [1, -1])
def test_a_long_wall_is_not_taken_for_the_skin_of_a_shell_without_lids(slicer, engine, way):
    skin = sheet([(0, 0), (9, 0), (11, 0), (20, 0), (20, 20), (0, 20), (0, 0)], 0, 4)
    wall = sheet([(9, 0), (2, 18), (18, 18), (11, 0)][::way], 0, 4)
    stack = slicer.slice(Mesh.joined([skin, wall]), Settings(layer_height=2, engine=engine))
    assert (stack.engine, stack.areas.tolist(), stack.warnings) == (engine, [400, 400], ())


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("turned", [lambda mesh: mesh, inside_out], ids=["outward", "inside out"])
def test_a_wall_across_a_cavity_leaves_it_whole(slicer, way, turned):
    corners = rectangle(5, 5, 15, 15)
    parts = [box((0, 0, 0), (20, 20, 6)), inside_out(prism(corners, 2, 4)), sheet(corners[::2][::way], 2, 4)]
    stack = slicer.slice(turned(Mesh.joined(parts)), Settings(layer_height=2, engine="cpu"))
    assert stack.areas.tolist() == [400, 300, 400]


def test_a_chain_loses_something_just_where_it_sticks_out_of_every_mesh(slicer, engine):
    random = np.random.default_rng(5)
    outlines = [circle(12, 9), rectangle(8, -6, 30, 6)]
    lines = random.uniform((-14, -9), (32, 9), (60, 2, 2))
    bodies = [prism(outline, 0, 60) for outline in outlines]
    sheets = Mesh.joined([sheet(line, z, z + 1) for z, line in enumerate(lines)])
    stack = slicer.slice(Assembly([*bodies, sheets]), Settings(layer_height=1, engine=engine))
    held = shapely.covers(shapely.union_all(list(map(shapely.Polygon, outlines))), shapely.linestrings(lines))
    assert (stack.engine, layers_left_open(stack.fallbacks)) == (engine, np.flatnonzero(~held).tolist())
    assert 10 < held.sum() < 50 and f"in {np.sum(~held)} layers" in stack.warnings[0]
    assert [len(layer.fallback.open_chains) for layer in stack] == [1] * 60


def test_of_a_wall_and_a_fin_only_the_fin_is_a_problem(slicer):
    parts = [box((0, 0, 0), (20, 20, 4)), sheet([(0, 0), (20, 20)], 0, 4), sheet([(20, 0), (50, 0)], 0, 4)]
    stack = slicer.slice(Mesh.joined(parts), Settings(layer_height=2, engine="cpu"))
    (problem,) = list_problems(slicer, stack)
    assert (problem["kind"], problem["place"][:2]) == ("left_open", [35, 0])
    assert "a chain stays open" in stack[0].reason and "an inner wall lies in material" in stack[0].reason


def test_a_void_that_stays_open_is_lost_although_it_lies_in_material(slicer):
    outer, void = box((0, 0, 0), (20, 20, 2)), without_faces(box((5, 5, 0), (15, 15, 2)), 0, 4)
    settings = Settings(layer_height=2, engine="cpu", max_gap=1)
    for model in (Mesh.joined([outer, inside_out(void)]), Assembly([outer], [void])):
        stack = slicer.slice(model, settings)
        assert (stack.areas.tolist(), layers_left_open(stack.fallbacks)) == ([400], [0])
    assert slicer.slice(Mesh.joined([outer, void]), settings).warnings == ()


def test_struts_with_inner_caps_and_open_ends_lose_nothing(slicer, engine):
    random = np.random.default_rng(3)
    raft, part = box((-25, -25, 0), (25, 25, 3)), box((-25, -25, 15), (25, 25, 20))
    whole, torn = [raft, part], [raft, part]
    for foot, lean in random.uniform(-15, 15, (12, 2, 2)):
        ends = np.array([(*foot, 1.5), (*(foot + lean / 2), 16.5)])
        joints = np.linspace(*ends, 5)
        whole.append(trimesh.creation.cylinder(0.8, segment=ends, sections=8))
        # Each length of a strut is open below and capped above, so all caps but the last are inner walls.
        piece = trimesh.creation.cylinder(0.8, segment=joints[:2], sections=8)
        kept = piece.faces[piece.face_normals @ (ends[1] - ends[0]) > -1]
        torn += [Mesh((piece.vertices + joint - joints[0]).round(5), kept) for joint in joints[:-1]]
    settings = Settings(layer_height=0.5, engine=engine)
    stack = slicer.slice(unwelded(Mesh.joined(torn)), settings)
    assert stack.areas == pytest.approx(slicer.slice(Assembly(whole), settings).areas, abs=0.01)
    assert (stack.engine, stack.warnings, layers_left_open(stack.fallbacks)) == (engine, (), [])
    assert sum(bool(found.open_chains) for found in stack.fallbacks.values()) >= 3


@pytest.mark.parametrize("seed", range(6))
def test_a_cube_that_lacks_a_side_among_others_is_no_set_of_walls(slicer, seed):
    random = np.random.default_rng(seed)
    is_solid = random.random((3, 3, 3)) < 0.85
    whole = mesh_of(is_solid, pitch=4)
    corners = whole.vertices[whole.faces]
    _, square_of_face, uses = np.unique(
        np.c_[corners.min(axis=1), corners.max(axis=1)], axis=0, return_inverse=True, return_counts=True
    )
    torn = without_faces(whole, *np.flatnonzero(square_of_face == random.choice(np.flatnonzero(uses == 2))))
    mended = mend(torn, fill_holes=True, turn_shells=True, is_3mf=False, cancel=CancelToken()).solid
    for model in (torn, mended):
        assert slicer.slice(model, Settings(engine="cpu", layer_height=1)).volume == 64 * is_solid.sum()

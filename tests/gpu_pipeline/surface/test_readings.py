"""Bands, walls, faces and backs are taken from known solids. What is mended must be the solid again."""

import numpy as np
import pytest
import shapely
import trimesh
from manifold3d import CrossSection, Error, Manifold, Mesh64
from scipy.spatial.transform import Rotation
from trimesh import creation

from app.mending import mend, reading_notes
from gpu_pipeline import CancelToken, Mesh, Settings
from tests.shapes import box, circle, sheet, unwelded


def filled(mesh):
    return mend(unwelded(mesh), fill_holes=True, turn_shells=True, is_3mf=False, cancel=CancelToken())


def solid_of(mesh):
    made = Manifold(Mesh64(np.array(mesh.vertices, float), np.array(mesh.faces, np.uint64)))
    assert (made.status(), made.is_empty()) == (Error.NoError, False)
    return made


def mesh_of(solid):
    made = solid.to_mesh64()
    return trimesh.Trimesh(made.vert_properties[:, :3], made.tri_verts)


def outline(random, radius):
    """A circle, a rectangle or a star."""
    match random.integers(3):
        case 0:
            return circle(radius, random.integers(6, 60))
        case 1:
            return (
                np.array([(1, 0.7), (-1, 0.7), (-1, -0.7), (1, -0.7)]) * radius * random.uniform(0.5, 0.8, 2)
            )
    return circle(radius, 10) * np.tile([[1], [0.6]], (5, 1))


def upright_within(mesh, reach):
    """The faces that are not level, and lie within this distance of the Z axis."""
    return (np.abs(mesh.face_normals[:, 2]) < 0.9) & (
        np.hypot(*mesh.triangles[..., :2].T).max(axis=0) < reach
    )


def window(random):
    depth, taper = 10 ** random.uniform(-0.7, 1.4), random.choice([1, 0.99])
    bore = Manifold.extrude(CrossSection([outline(random, 8)]), depth, scale_top=(taper, taper))
    mesh = mesh_of(Manifold.cube((30, 26, depth)).translate((-15, -13, 0)) - bore)
    return mesh, upright_within(mesh, 9)


def pocket(random):
    tool = Manifold.extrude(CrossSection([outline(random, 8)]), 20).translate((0, 0, random.uniform(-4, 3)))
    mesh = mesh_of(Manifold.cube((30, 26, 10), True) - tool)
    return mesh, upright_within(mesh, 9)


def post(random, hollow=False):
    section = CrossSection([outline(random, 6)]) - CrossSection.circle(1.5 * hollow, 12)
    taper = random.choice([1, 0.7])
    mesh = mesh_of(Manifold.extrude(section, 40, n_divisions=7, scale_top=(taper, taper)))
    low = 5 * random.integers(1, 5)
    return mesh, (low < mesh.triangles_center[:, 2]) & (mesh.triangles_center[:, 2] < low + 5)


def post_on_a_plate(random):
    stem = Manifold.extrude(CrossSection([outline(random, 6)]), random.uniform(3, 12))
    mesh = mesh_of(Manifold.cube((30, 26, 4), True) + stem)
    return mesh, upright_within(mesh, 9)


def clevis(random):
    """The ears are nearer to each other than they are thick."""
    bore = Manifold.extrude(CrossSection([outline(random, 5)]), 40).translate((0, 0, -20))
    slot = Manifold.cube((30, 40, 2), True).translate((4, 0, 0))
    mesh = mesh_of(Manifold.cube((30, 26, 14), True) - slot - bore)
    return mesh, upright_within(mesh, 6)


def window_in_a_pipe(random):
    pipe = Manifold.cylinder(40, 20, -1, 48, True) - Manifold.cylinder(40, 18, -1, 48, True)
    tool = Manifold.extrude(CrossSection([outline(random, 6)]), 30)
    mesh = mesh_of(pipe.rotate((90, 0, 0)) - tool)
    return mesh, upright_within(mesh, 6.1)


def ring(random):
    mesh = creation.torus(30, 6, 24, 12)
    angles = np.degrees(np.arctan2(*mesh.triangles_center[:, 1::-1].T))
    return mesh, angles // 15 == random.integers(-12, 12)


def coin(random):
    mesh = mesh_of(Manifold.extrude(CrossSection([outline(random, 15)]), 10 ** random.uniform(-0.8, 1.4)))
    return mesh, np.abs(mesh.face_normals[:, 2]) > 0.9


def rounded_coin(random):
    edge = circle(random.uniform(0.3, 2), 2 * random.integers(2, 12))
    edge = edge[: len(edge) // 2 + 1, ::-1][::-1] + np.array([15, 0])
    mesh = creation.revolve([(0, edge[0, 1]), *edge, (0, edge[-1, 1])], sections=24)
    return mesh, np.abs(mesh.face_normals[:, 2]) > 1 - 1e-9


def ball_without_poles(random):
    mesh = creation.uv_sphere(20, (12, 12))
    return mesh, np.abs(mesh.triangles[..., 2]).min(axis=1) > random.uniform(15, 19)


def ragged_wall(random):
    """Half of the time, both sides lack the very same squares."""
    mesh = creation.box([32, 32, random.uniform(1, 4)]).subdivide().subdivide().subdivide().subdivide()
    squares, side = mesh.triangles_center[:, :2] // 2 * 2 + 1, mesh.face_normals[:, 2]
    middles = random.uniform(-1, 1, (2, 2))[[0, random.integers(2)]]
    is_near = [np.hypot(*(squares - middle).T) < 6.5 for middle in middles]
    return mesh, (is_near[0] & (side > 0.9)) | (is_near[1] & (side < -0.9))


def hollow_box_with_two_holes(random):
    """They match, but the cavity lies between them."""
    stub = Manifold.extrude(CrossSection([outline(random, 5)]), 20.2).translate((0, 0, -10.1))
    mesh = mesh_of(Manifold.cube((20, 20, 20), True) + stub - Manifold.cube((16, 16, 16), True))
    mesh.vertices[:, 2] = mesh.vertices[:, 2].clip(-10, 10)
    mesh.merge_vertices()
    mesh.update_faces(mesh.nondegenerate_faces())
    return mesh, np.hypot(*mesh.triangles[..., :2].T).max(axis=0) < 6


JOINED = {
    **{one.__name__: one for one in (window, pocket, post, post_on_a_plate, clevis, window_in_a_pipe, ring)},
    "pipe": lambda random: post(random, hollow=True),
}
CAPPED = {one.__name__: one for one in (coin, rounded_coin, ragged_wall, hollow_box_with_two_holes)}


def broken(make, seed):
    """The whole solid and the broken one, tilted at random but for the first seed."""
    random = np.random.default_rng(seed)
    mesh, is_lost = make(random)
    vertices = Rotation.from_rotvec(random.normal(size=3) * bool(seed)).apply(np.array(mesh.vertices))
    assert 0 < is_lost.sum() < len(is_lost)
    return Mesh(vertices, mesh.faces), Mesh(vertices, mesh.faces[~is_lost])


@pytest.mark.parametrize("kind", JOINED | CAPPED)
def test_what_is_mended_is_the_whole_solid(kind):
    for seed in range(10):
        whole, torn = broken((JOINED | CAPPED)[kind], seed)
        mended = filled(torn)
        made, expected = solid_of(mended.solid), solid_of(whole)
        assert made.genus() == expected.genus(), seed
        assert (made - expected).volume() + (expected - made).volume() < 2e-3 * expected.volume(), seed
        assert not (mended.tally.sheets or mended.tally.still_open)
        assert kind in JOINED or not mended.tally.joined


def test_a_ball_that_lacks_its_poles_is_no_bead():
    for seed in range(4):
        mended = filled(broken(ball_without_poles, seed)[1])
        assert (solid_of(mended.solid).genus(), len(mended.tally.capped)) == (0, 1)


def test_a_post_that_lacks_a_ragged_band_is_one_piece():
    whole = mesh_of(Manifold.cylinder(40, 6, -1, 24, True).refine_to_length(1.5))
    for seed in range(4):
        centres, random = whole.triangles_center, np.random.default_rng(seed)
        is_lost = np.abs(centres[:, 2] + centres[:, :2] @ random.uniform(-0.2, 0.2, 2)) < random.uniform(2, 5)
        made = solid_of(filled(Mesh(whole.vertices, whole.faces[~is_lost])).solid)
        assert (len(made.decompose()), made.volume()) == (1, pytest.approx(whole.volume, rel=0.01)), seed


@pytest.mark.parametrize("kind", ["window", "pocket", "post", "pipe", "clevis", "coin"])
def test_layers_that_cross_both_rims_are_bridged_as_the_mesh_is_filled(slicer, engine, kind):
    on_its_side = trimesh.transformations.rotation_matrix(np.pi / 2, (1, 0, 0))
    for seed in range(3):
        mesh, is_lost = (JOINED | CAPPED)[kind](np.random.default_rng(seed))
        whole, torn = (Mesh(mesh.vertices, faces) for faces in (mesh.faces, mesh.faces[~is_lost]))
        settings = Settings(layer_height=1.03, engine=engine)
        stack, expected = (slicer.slice(one.transformed(on_its_side), settings) for one in (torn, whole))
        assert (stack.engine, stack.warnings) == (engine, ())
        assert stack.volume == pytest.approx(expected.volume, rel=1e-3), seed


def badge(random, inside):
    """A pipe, a curved boss on its outside or in its bore, and the same without the back that is sunk in."""
    pipe = Manifold.cylinder(30, 20, -1, 64, True) - Manifold.cylinder(30, 16, -1, 64, True)
    sunk, height = random.uniform(0.1, 0.6), random.uniform(0.4, 1.5)
    back, front = (16 + sunk, 16 - height) if inside else (20 - sunk, 20 + height)
    profile = CrossSection.square((abs(front - back), random.uniform(12, 20))).translate(
        (min(back, front), -8)
    )
    boss = mesh_of(Manifold.revolve(profile, 12, random.uniform(50, 80)))
    is_back = (np.abs(np.hypot(*boss.triangles[..., :2].T) - back) < 1e-6).all(axis=0)
    pipe = mesh_of(pipe)
    return Mesh.joined([pipe, boss]), Mesh.joined([pipe, Mesh(boss.vertices, boss.faces[~is_back])])


@pytest.mark.parametrize("inside", [False, True], ids=["outside", "in the bore"])
@pytest.mark.parametrize("fills", [False, True], ids=["bridged", "filled"])
def test_a_boss_without_its_back_stays(slicer, engine, fills, inside):
    for seed in range(4 if engine == "cpu" else 2):
        random, turn = np.random.default_rng(seed), np.eye(4)
        turn[:3, :3] = Rotation.from_rotvec(random.normal(size=3) * bool(seed)).as_matrix()
        whole, torn = (one.transformed(turn) for one in badge(random, inside))
        settings = Settings(layer_height=2.1, engine=engine)
        stack = slicer.slice(filled(torn).solid if fills else torn, settings)
        assert (stack.engine, stack.warnings) == (engine, ())
        for layer, expected in zip(stack, slicer.slice(whole, settings), strict=True):
            wrong = shapely.geometry.shape(layer).symmetric_difference(shapely.geometry.shape(expected))
            assert wrong.area < 0.05, (seed, layer.index)


def test_each_choice_is_told_with_its_place():
    def lacking(mesh, is_lost, shift):
        return Mesh(mesh.vertices + shift, mesh.faces[~is_lost])

    washer, disc = creation.annulus(4, 10, 2), creation.cylinder(10, 2)
    parts = [
        lacking(washer, upright_within(washer, 5), (100, 0, 1)),
        lacking(disc, ~upright_within(disc, 11), (0, 100, 1)),
        badge(np.random.default_rng(0), inside=False)[1],
        sheet([(50, 50), (60, 50)], 0, 4),
    ]
    said = filled(Mesh.joined(parts)).tally.sentences()
    assert len(said) == 5, said
    _, joined, capped, boss, stray = said
    assert joined.startswith("Joined 1 pair of matching rims") and "at (100, 0, 1)" in joined
    assert capped.startswith("Capped 1 pair of matching rims") and "at (0, 100, 1)" in capped
    assert "hidden back of 1 open shell" in boss and "at (1" in boss
    assert stray == "Removed 1 stray sheet: at (55, 50, 2) in the model's file."


def test_a_bent_sheet_that_only_leans_on_a_body_is_no_boss():
    cube = box((0, 0, 0), (20, 20, 20))
    mended = filled(Mesh.joined([cube, sheet([(19, 2), (24, 10), (19, 18)], 5, 15)]))
    assert (solid_of(mended.solid).volume(), len(mended.tally.sheets)) == (pytest.approx(8000), 1)


def test_a_wall_with_a_ragged_hole_on_each_side_is_said_to_be_capped():
    for seed in range(4):
        tally = filled(broken(ragged_wall, seed)[1]).tally
        assert (tally.joined, tally.capped) == ((), (pytest.approx((0, 0, 0), abs=1.5),)), seed


@pytest.mark.parametrize(
    ("lacking", "axis", "start", "place"),
    [
        ("bore", "z", "In layers 1-2, the walls of an opening", "(0, 0, 1)"),
        ("bore", "y", "The layers join 1 pair", "(0, 0, 10)"),
        ("faces", "y", "The layers cap 1 pair", "(0, 0, 10)"),
    ],
)
def test_a_slice_of_the_open_mesh_tells_its_choice_with_its_place(slicer, lacking, axis, start, place):
    whole = creation.annulus(4, 10, 2) if lacking == "bore" else creation.cylinder(10, 2)
    is_lost = upright_within(whole, 5) if lacking == "bore" else ~upright_within(whole, 11)
    mesh = Mesh(whole.vertices, whole.faces[~is_lost])
    settings = Settings(layer_height=1, axis=axis, engine="cpu")
    (note,) = reading_notes(slicer.slice(mesh, settings), mesh)
    assert note.startswith(start) and note.endswith(f"at {place}.")
    solid = filled(mesh).solid
    assert reading_notes(slicer.slice(solid, settings), solid) == []


def test_a_slice_tells_of_a_boss_but_not_of_holes_that_no_layer_meets(slicer):
    settings, boss = Settings(layer_height=2.1, engine="cpu"), badge(np.random.default_rng(0), False)[1]
    (note,) = reading_notes(slicer.slice(boss, settings), boss)
    assert "hidden back of 1 open shell" in note
    tube = sheet([(0, 0), (9, 0), (9, 9), (0, 9), (0, 0)], 0, 4)
    assert reading_notes(slicer.slice(tube, settings), tube) == []

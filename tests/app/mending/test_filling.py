"""Filled meshes, judged by manifold3d and by their layers."""

import numpy as np
import pytest
import trimesh
from manifold3d import Error, Manifold, Mesh64
from trimesh import creation

from app.mending import Tally, mend
from gpu_pipeline import CancelledError, CancelToken, Mesh, Settings, Slicer
from tests.broken_solids import SOLIDS, many_small_holes, one_large_hole, tilted_solid, with_holes
from tests.shapes import box, circle, prism, sheet, unwelded, without_faces

CUBE = box((0, 0, 0), (20, 20, 20))


def filled(mesh, cancel=None):
    return mend(mesh, fill_holes=True, turn_shells=False, is_3mf=False, cancel=cancel or CancelToken())


def accepted(mesh):
    made = Manifold(Mesh64(mesh.vertices.astype(float), mesh.faces.astype(np.uint64)))
    assert (made.status(), made.is_empty()) == (Error.NoError, False)
    return made


@pytest.mark.parametrize("pick", [one_large_hole, many_small_holes])
@pytest.mark.parametrize("kind", SOLIDS)
def test_manifold_accepts_a_filled_solid_and_it_differs_only_within_the_holes(kind, pick):
    for seed in range(8):
        random = np.random.default_rng([seed, *kind.encode()])
        solid = tilted_solid(kind, random)
        holes = pick(solid, random)
        mended = filled(unwelded(with_holes(solid, holes)))
        hulls = sum(Manifold.hull_points(solid.triangles[hole].reshape(-1, 3)).volume() for hole in holes)
        assert accepted(mended.solid).volume() == pytest.approx(solid.volume, abs=hulls + 1e-3), seed
        assert mended.tally.holes >= len(holes) and not mended.tally.still_open


def test_no_layer_of_a_filled_mesh_leaves_the_gpu():
    random = np.random.default_rng(0)
    solid = tilted_solid("torus", random)
    broken = with_holes(solid, many_small_holes(solid, random))
    with Slicer() as slicer:
        before, after = (
            slicer.slice(one, Settings(layer_height=2)) for one in (broken, filled(broken).solid)
        )
    assert (after.engine, len(after.fallbacks), len(before.fallbacks) > 10) == ("gpu", 0, True)


@pytest.mark.parametrize("sections", [6, 200])
@pytest.mark.parametrize("ends", [[1], [1, -1]])
def test_a_patch_does_not_cover_a_bore(sections, ends):
    tube = creation.annulus(6, 10, 30, sections=sections)
    mended = filled(Mesh(tube.vertices, tube.faces[~np.isin(tube.face_normals[:, 2].round(), ends)]))
    made = accepted(mended.solid)
    assert (made.genus(), made.volume()) == (1, pytest.approx(tube.volume))
    assert made.surface_area() == pytest.approx(tube.area)


def test_a_patch_follows_a_rim_that_is_not_convex():
    block = creation.box([40, 40, 10]).difference(creation.box([30, 30, 20]).apply_translation([10, 10, 0]))
    made = accepted(filled(Mesh(block.vertices, block.faces[block.face_normals[:, 2] < 0.5])).solid)
    assert (made.volume(), made.surface_area()) == pytest.approx((block.volume, block.area))


def test_a_crack_round_a_shaft_is_zipped_and_not_capped():
    shaft = trimesh.creation.revolve([(0, 0), (10, 0), (10, 20), (10, 20.1), (10, 40), (0, 40)], sections=50)
    mended = filled(Mesh(shaft.vertices, shaft.faces[np.abs(shaft.triangles_center[:, 2] - 20.05) > 0.05]))
    made = accepted(mended.solid)
    assert (len(made.decompose()), made.volume()) == (1, pytest.approx(shaft.volume))


def test_inner_walls_and_stray_sheets_are_taken_out():
    corners = circle(20, 8)
    stray = sheet([(40, 0), (60, 0)], 0, 4)
    mended = filled(Mesh.joined([prism(corners, 0, 4), sheet(corners[[1, 5]], 0, 4), stray]))
    assert accepted(mended.solid).volume() == pytest.approx(4 * 800 * 2**0.5)
    assert mended.tally == Tally(wall_faces=2, walls=(pytest.approx((0, 0, 2)),), sheets=((50, 0, 2),))


def test_a_lone_sheet_is_kept_and_said_to_be_open():
    flat = sheet([(0, 0), (20, 0)], 0, 4)
    mended = filled(flat)
    assert mended.solid is flat and "still not closed" in mended.tally.sentences()[0]


def test_a_closed_mesh_is_left_as_it_is():
    mended = filled(CUBE)
    assert mended.solid is CUBE and mended.tally.sentences() == []


def test_filling_can_be_cancelled():
    cancel = CancelToken()
    cancel.cancel()
    with pytest.raises(CancelledError):
        filled(without_faces(CUBE, 0), cancel)

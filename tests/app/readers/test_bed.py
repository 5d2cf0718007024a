import numpy as np
import pytest
from manifold3d import Error, Manifold, Mesh64

from app.mesh_report import inspect_mesh
from app.readers.bed import above_bed
from gpu_pipeline import CancelToken, Mesh, Settings, Slicer
from tests.app.readers.files import box, together, turned, unwelded, volume

SOLIDS = {
    "tube": lambda: Manifold.cylinder(20, 8, center=True) - Manifold.cylinder(30, 4, center=True),
    "hollow ball": lambda: Manifold.sphere(10, 24) - Manifold.sphere(7, 16),
    "two blocks": lambda: Manifold.cube((9, 30, 30), True) - Manifold.cube((2, 40, 40), True),
}


def arrays(solid):
    mesh = solid.to_mesh64()
    return np.array(mesh.vert_properties), np.array(mesh.tri_verts, np.int64)


def cut(shape):
    return above_bed(Mesh(*shape), CancelToken())


def sliced(mesh, heights):
    with Slicer() as slicer:
        return slicer.slice(mesh, Settings(heights=heights, engine="cpu"))


@pytest.mark.parametrize("name", SOLIDS)
@pytest.mark.parametrize("seed", range(4))
def test_a_closed_solid_stays_closed_and_agrees_with_manifold(name, seed):
    # Unturned, the ball has corners and edges right on the bed.
    solid = SOLIDS[name]().rotate(np.random.default_rng(seed).uniform(0, 360, 3) * bool(seed))
    mesh = cut(arrays(solid))
    assert (mesh.bounds[0, 2], volume(mesh)) == (0, pytest.approx(solid.trim_by_plane((0, 0, 1), 0).volume()))
    assert Manifold(Mesh64(mesh.vertices.copy(), mesh.faces.astype(np.uint64))).status() == Error.NoError
    assert len(inspect_mesh(cut(unwelded(arrays(solid)))).open_edges) == 0


@pytest.mark.parametrize("seed", range(6))
def test_a_mesh_with_holes_keeps_its_layers_and_gains_no_flag(seed):
    chance = np.random.default_rng(seed)
    vertices, faces = arrays(SOLIDS["hollow ball"]().rotate(chance.uniform(0, 360, 3)))
    whole = Mesh(vertices, faces[chance.random(len(faces)) > 0.04])
    heights = np.arange(0.13, 9, 0.5)
    before, after = sliced(whole, heights - whole.bounds[0, 2]), sliced(cut((vertices, whole.faces)), heights)
    assert after.areas == pytest.approx(before.areas, abs=0.02)
    assert after.fallbacks.keys() == before.fallbacks.keys()


def test_a_hole_below_the_bed_is_gone_and_one_across_it_is_halved():
    vertices, faces = box(10, (0, 0, -4))
    bottom, side = ((vertices[faces, axis] == at).all(axis=1) for axis, at in ((2, -4), (0, 0)))
    assert len(inspect_mesh(cut((vertices, faces[~bottom]))).open_edges) == 0
    mesh = cut((vertices, faces[~side]))
    assert set(mesh.vertices[inspect_mesh(mesh).open_edges, 0].flat) == {0}


@pytest.mark.parametrize(
    ("shape", "left"),
    [
        (together(box(10, (0, 0, -4)), box(10, (5, 5, -4))), 1200),
        (together(box(10, (0, 0, -4)), box(10, (10, 0, -4))), 1200),
        (together(box(10, (0, 0, -10)), box(10, (20, 0, 0))), 1000),
        (turned(box(10, (0, 0, -4))), -600),
    ],
    ids=["overlapping", "touching", "flat on the bed", "inside out"],
)
def test_awkward_shells_are_closed_too(shape, left):
    mesh = cut(shape)
    assert (volume(mesh), len(inspect_mesh(mesh).open_edges)) == (pytest.approx(left), 0)


def test_round_off_is_not_sinking():
    resting = Mesh(*box(10, (0, 0, -2e-6)))
    assert above_bed(resting, CancelToken()) is resting
    assert cut(box(10, (0, 0, -10 + 2e-6))) is None

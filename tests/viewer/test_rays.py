import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from gpu_pipeline import Mesh
from viewer.geometry.cameras import OrbitCamera
from viewer.geometry.rays import Ray, flat_normal

SIZE = (640, 400)


def test_a_ray_stays_on_its_pixel():
    camera = OrbitCamera((3, 4, 5), 20, 40, -25)
    assert camera.to_pixels(Ray.through((71, 333), camera, SIZE).at([9, 90]), SIZE) == pytest.approx(
        np.array([[71, 333]] * 2)
    )


def test_crossings_are_those_of_the_sphere_that_the_mesh_stands_for():
    ball, random = trimesh.creation.icosphere(4, 10), np.random.default_rng(2)
    mesh = Mesh(ball.vertices, ball.faces)
    for direction in Rotation.random(20, random_state=3).apply([0, 0, 1]):
        aside = np.cross(direction, random.normal(size=3))
        miss = random.choice([1, 4, 7, 11])
        ray = Ray(aside / np.linalg.norm(aside) * miss - 30 * direction, direction)
        half = np.sqrt(max(100 - miss**2, 0))
        assert sorted(ray.crossings(mesh)[0]) == pytest.approx(
            [30 - half, 30 + half] if half else [], abs=0.03
        )
    assert len(Ray(np.array([0.1, 0.2, 0]), np.array([0, 0, 1.0])).crossings(mesh)[0]) == 1


def test_a_small_face_gets_the_normal_of_the_whole_side_despite_float32():
    box, turn = trimesh.creation.box([100, 100, 10]), Rotation.from_euler("xyz", [10, 20, 30], degrees=True)
    for _ in range(6):
        box = box.subdivide()
    mesh = Mesh((turn.apply(np.array(box.vertices)) + 200).astype(np.float32), box.faces)
    faces, truth = np.flatnonzero(box.face_normals[:, 2] > 0.9)[::701], turn.apply([0, 0, 1])
    alone = trimesh.triangles.normals(mesh.vertices[mesh.faces[faces]].astype(float))[0]
    assert np.abs(alone - truth).max() > 5e-6
    assert np.abs([flat_normal(mesh, face) - truth for face in faces]).max() < 3e-7

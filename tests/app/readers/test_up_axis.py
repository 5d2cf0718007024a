"""The guess that a model was made with Y up."""

import numpy as np
import pytest
from trimesh import creation, util

from app.readers.up_axis import looks_y_up
from gpu_pipeline import Mesh
from tests.app.readers import files

TO_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def moved(shape, *shift):
    return shape.apply_translation(shift)


def pawn(subdivisions=2):
    head = moved(creation.icosphere(subdivisions, 6), 0, 0, 28)
    return util.concatenate([creation.cone(10, 28), head])


def walker():
    feet = [moved(creation.box((8, 24, 4)), x, 2, 2) for x in (-9, 9)]
    legs = [moved(creation.capsule(70, 5), x, 0, 42) for x in (-9, 9)]
    return util.concatenate([*feet, *legs, moved(creation.capsule(50, 16), 0, 0, 115)])


def bowl():
    return creation.revolve([(0, 0), (8, 0), (20, 15), (19, 15), (7, 1), (0, 1)])


def mesh_of(shape):
    return Mesh(shape.vertices, shape.faces)


@pytest.mark.parametrize(
    "figure",
    [pawn(), pawn(5), walker(), bowl(), creation.cone(10, 20)],
    ids=["pawn", "fine", "walker", "bowl", "cone"],
)
@pytest.mark.parametrize("scale", [0.001, 1])
def test_a_figure_looks_y_up_only_once_it_is_turned_so(figure, scale):
    upright = mesh_of(figure.copy().apply_scale(scale).apply_translation((3, -70, 11)))
    assert not looks_y_up(upright)
    assert looks_y_up(upright.transformed(TO_Y_UP))


@pytest.mark.parametrize(
    "shape",
    [
        creation.box((10, 10, 10)),
        creation.box((40, 2, 30)),
        creation.icosphere(3),
        creation.icosphere(3).apply_scale((3, 2, 1)),
        creation.uv_sphere(),
        creation.cylinder(5, 30),
        creation.torus(10, 3),
        creation.capsule(20, 3),
    ],
)
def test_a_shape_with_like_ends_never_does(shape):
    assert not looks_y_up(mesh_of(shape))
    assert not looks_y_up(mesh_of(shape).transformed(TO_Y_UP))


def test_a_relief_that_stands_on_its_edge_does_not():
    boss = moved(creation.icosphere(2, 4), 0, 3, 0)
    assert not looks_y_up(mesh_of(util.concatenate([creation.box((40, 6, 40)), boss])))


def test_a_plinth_of_few_faces_under_a_fine_mesh_is_seen():
    dome = creation.icosphere(6, 20)
    dome.vertices[:, 1] = dome.vertices[:, 1].clip(0)
    plinth = moved(creation.box((10, 8, 10)), 0, 7, -22)
    assert looks_y_up(mesh_of(dome))
    assert not looks_y_up(mesh_of(util.concatenate([dome, plinth])))


@pytest.mark.parametrize("corners", [np.zeros((3, 3)), np.eye(3) * (1, 0, 1), np.eye(3), np.eye(3) * 1e300])
def test_a_lone_face_does_not(read, corners):
    assert not read("a.obj", files.obj(corners, np.array([[0, 1, 2]])), repair=False).looks_y_up


@pytest.mark.parametrize(
    ("name", "write", "expected"),
    [
        ("a.stl", files.binary_stl, True),
        ("a.obj", files.obj, True),
        ("a.ply", files.text_ply, True),
        ("a.off", files.off, True),
        ("a.3mf", files.threemf, False),
        ("a.amf", files.amf, False),
    ],
)
def test_only_a_format_without_an_up_axis_is_judged(read, name, write, expected):
    lying = mesh_of(pawn()).transformed(TO_Y_UP)
    assert read(name, write(lying.vertices, lying.faces)).looks_y_up is expected

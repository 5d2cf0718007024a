from itertools import pairwise

import numpy as np
import pytest
import trimesh

from app.mending import faces as repair
from tests.app.readers.files import (
    BOX_VOLUME,
    WRITERS,
    binary_stl,
    box,
    obj,
    together,
    turned,
    unwelded,
    volume,
)


def corners(mesh):
    return mesh.vertices[mesh.faces]


@pytest.mark.parametrize("name", WRITERS)
def test_flipped_faces_are_turned_back_aloud_unless_repair_is_off(read, name):
    content = WRITERS[name](*turned(box(), [2, 3, 7]))
    model = read(name, content)
    assert volume(model.solid) == pytest.approx(BOX_VOLUME)
    assert model.warnings == ("Flipped 3 faces to agree with the surrounding surface.",)
    untouched = read(name, content, repair=False)
    assert volume(untouched.solid) < 0.9 * BOX_VOLUME
    assert untouched.warnings == ()


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_triangles_that_are_not_finite(read, refusal, name, value):
    stray = np.array([[value, 0, 0], [900, 0, 0], [0, 900, 0]]), np.array([[0, 1, 2]])
    content = WRITERS[name](*together(stray, box()))
    model = read(name, content)
    assert model.solid.bounds[1] == pytest.approx([10.5, 20, 30])
    assert model.warnings == ("Dropped 1 triangle whose coordinates are not finite.",)
    assert "repair is off" in refusal(name, content, repair=False)


def test_nothing_finite_is_refused(refusal):
    assert "not finite" in refusal("a.stl", binary_stl(*box(np.nan)))


def test_area_wins_over_the_number_of_faces(read):
    model = read("a.obj", obj(*turned(box((100, 100, 1)), slice(0, 8))))
    assert volume(model.solid) == 10_000


def test_a_cavity_stays_a_cavity(read):
    cavity = turned(turned(box(2, (1, 1, 1))), 4)
    model = read("a.stl", binary_stl(*together(turned(box(), 0), cavity)))
    assert volume(model.solid) == BOX_VOLUME - 8
    assert "2 faces" in model.warnings[0]


def test_seams_of_round_off_do_not_hide_a_flipped_face(read):
    vertices, faces = unwelded(turned(box(), [2, 3]))
    noise = np.random.default_rng(1).uniform(-1e-6, 1e-6, vertices.shape)
    assert volume(read("a.obj", obj(vertices + noise, faces)).solid) == pytest.approx(BOX_VOLUME, rel=1e-5)


def moebius_band(steps=12):
    angles = np.arange(steps) * 2 * np.pi / steps
    centres = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    across = centres * np.cos(angles / 2)[:, None] + np.outer(np.sin(angles / 2), [0, 0, 1])
    rungs = [(step, step + steps) for step in range(steps)] + [(steps, 0)]
    faces = [face for (a, b), (c, d) in pairwise(rungs) for face in ((a, c, b), (b, c, d))]
    return np.concatenate([10 * centres + across, 10 * centres - across]), np.array(faces)


OPEN_BOX = box()[0], box()[1][2:]


@pytest.mark.parametrize(
    "shape",
    [
        turned(box()),
        turned(OPEN_BOX),
        together(OPEN_BOX, OPEN_BOX),
        together(OPEN_BOX, turned(box(corner=(10.5, 20, 0)))),
        moebius_band(),
    ],
    ids=["inside out", "open and inside out", "open twice", "touching", "one-sided"],
)
def test_what_has_no_certain_fix_is_left_alone(read, shape):
    model = read("a.obj", obj(*shape))
    assert np.array_equal(corners(model.solid), shape[0][shape[1]])
    assert model.warnings == ()


@pytest.mark.parametrize("seed", range(5))
def test_any_minority_of_flips_is_undone(read, seed):
    random = np.random.default_rng(seed)
    ball = trimesh.creation.icosphere(3, radius=10)
    faces = random.permutation(ball.faces)
    mesh = read("a.stl", binary_stl(*turned((ball.vertices, faces), random.random(len(faces)) < 0.4))).solid
    assert np.array_equal(corners(mesh), ball.vertices[faces].astype(np.float32))


@pytest.mark.parametrize("name", WRITERS)
def test_a_clean_mesh_pays_only_for_the_check(read, monkeypatch, name):
    monkeypatch.setattr(repair.toolkit, "Topology", None)
    vertices, faces = unwelded(box())
    vertices[::2][vertices[::2] == 0] = -0.0
    assert volume(read(name, WRITERS[name](vertices, faces)).solid) == pytest.approx(BOX_VOLUME)

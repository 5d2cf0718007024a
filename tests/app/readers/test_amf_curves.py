"""AMF's curved triangles."""

import numpy as np
import pytest
import trimesh

from app.readers import amf as amf_module
from gpu_pipeline import toolkit
from tests.app.readers.files import amf, box, volume
from tests.shapes import prism


def tagged(names, values):
    return "".join(f"<{name}>{value}</{name}>" for name, value in zip(names.split(), values, strict=True))


def with_normals(vertices, faces, normals):
    """`normals` are by vertex number."""
    *rows, rest = amf(vertices, faces).decode().split("</vertex>")
    for number, normal in normals.items():
        rows[number] += f"<normal>{tagged('nx ny nz', normal)}</normal>"
    return "</vertex>".join([*rows, rest]).encode()


def with_edges(content, edges):
    text = "".join(f"<edge>{tagged('v1 dx1 dy1 dz1 v2 dx2 dy2 dz2', edge)}</edge>" for edge in edges)
    return content.replace(b"</vertices>", text.encode() + b"</vertices>")


@pytest.mark.parametrize("block_bytes", [amf_module.BLOCK_BYTES, 300])
def test_normals_make_a_closed_ball_of_a_polyhedron(read, monkeypatch, block_bytes):
    monkeypatch.setattr(amf_module, "BLOCK_BYTES", block_bytes)
    rough = trimesh.creation.icosphere(1, radius=10)
    model = read("a.amf", with_normals(rough.vertices, rough.faces, dict(enumerate(rough.vertices))))
    assert np.linalg.norm(model.solid.vertices, axis=1) == pytest.approx(10, abs=0.07)
    assert rough.volume < 0.9 * volume(model.solid) < 0.9 * 4000 * np.pi / 3
    assert toolkit.is_watertight(model.solid)
    assert len(model.warnings) == 1 and "curve" in model.warnings[0]


def test_a_normal_bends_only_the_edges_at_its_own_vertex(read):
    ball = trimesh.creation.icosphere(0, radius=10)
    mesh = read("a.amf", with_normals(ball.vertices, ball.faces, {7: ball.vertices[7]})).solid
    beyond = (mesh.vertices @ ball.face_normals.T - (ball.triangles[:, 0] * ball.face_normals).sum(1)).max(1)
    assert beyond.max() > 0.5
    assert (mesh.vertices[beyond > 1e-4] @ ball.vertices[7] > 0).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_edges_follow_their_tangents(read, sign):
    square = prism(np.array([(10, 0), (0, 10), (-10, 0), (0, -10)]), 0, 5)
    corners = square.vertices.tolist()
    a, b = corners.index([10, 0, 0]), corners.index([0, 10, 0])
    content = with_edges(amf(square.vertices, square.faces), [(a, 0, sign, 0, b, -sign, 0, 0)])
    mesh = read("a.amf", content).solid
    # The middle of a Hermite curve lies an eighth of its tangents' difference from its chord's.
    reach = mesh.vertices[mesh.vertices[:, 2] == 0] @ [1, 1, 0] / np.sqrt(2)
    assert reach.max() == pytest.approx(10 / np.sqrt(2) + 20 / 8, abs=0.01)
    assert toolkit.is_watertight(mesh)


def test_normals_that_bend_nothing_leave_the_triangles_alone(read):
    cube = trimesh.creation.box((10, 10, 10))
    corners, normals = cube.triangles.reshape(-1, 3), cube.face_normals.repeat(3, axis=0)
    model = read("a.amf", with_normals(corners, np.arange(36).reshape(-1, 3), dict(enumerate(normals))))
    assert (len(model.solid.faces), model.warnings) == (12, ())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_normals(*box(), {1: (0, "nan", 1)}), "not finite"),
        (with_normals(*box(), {1: (0, 0, 1)}).replace(b"<ny>0</ny>", b""), "has no 'ny'"),
        (with_edges(amf(*box()), [(0, 1, 0, 0, 99, 1, 0, 0)]), "vertex 99"),
    ],
    ids=["not a number", "a short normal", "a missing vertex"],
)
def test_damaged_curves_are_refused(refusal, content, cause):
    assert cause in refusal("a.amf", content)


def test_divided_triangles_count_towards_the_limit(refusal, monkeypatch):
    monkeypatch.setattr(toolkit, "MAX_TRIANGLES", 100)
    ball = trimesh.creation.icosphere(0, radius=10)
    assert "limit" in refusal(
        "a.amf", with_normals(ball.vertices, ball.faces, dict(enumerate(ball.vertices)))
    )

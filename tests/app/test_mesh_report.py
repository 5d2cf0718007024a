from collections import Counter

import numpy as np
import pytest

from app.mesh_report import inspect_mesh
from gpu_pipeline import CancelledError, CancelToken, Mesh
from tests.app.readers.files import box, many_boxes, together, turned, unwelded

CLEAN = {"bodies": 1, "open_edges": 0, "non_manifold_edges": 0, "flipped_faces": 0, "degenerate_faces": 0}


@pytest.fixture(params=["welded", "unwelded", "float32"])
def inspect(request):
    def inspect_shape(shape):
        vertices, faces = shape if request.param == "welded" else unwelded(shape)
        mesh = Mesh(vertices.astype(np.float32 if request.param == "float32" else float), faces)
        return mesh, inspect_mesh(mesh)

    return inspect_shape


def places(mesh, edges):
    return {frozenset(map(tuple, ends.tolist())) for ends in mesh.vertices[edges]}


def test_clean_bodies_across_many_chunks(inspect):
    assert inspect(many_boxes(6000))[1].counts() == CLEAN | {"bodies": 6000}


def test_bodies_that_touch_at_a_corner_are_two(inspect):
    assert inspect(together(box(1), box(1, (1, 1, 1))))[1].counts() == CLEAN | {"bodies": 2}


def test_a_shared_edge_is_not_manifold(inspect):
    mesh, report = inspect(together(box(1), box(1, (1, 1, 0))))
    assert report.counts() == CLEAN | {"non_manifold_edges": 1}
    assert places(mesh, report.non_manifold_edges) == {frozenset([(1, 1, 0), (1, 1, 1)])}


def test_flipped_faces_are_the_smaller_area_and_never_a_whole_shell(inspect):
    report = inspect(together(turned(box(), [3, 8]), turned(box(2, (1, 1, 1)))))[1]
    assert report.flipped_faces.tolist() == [3, 8]
    assert report.counts() == CLEAN | {"bodies": 2, "flipped_faces": 2}


def test_degenerate_faces_open_no_edges(inspect):
    vertices, faces = box()
    # Face 0 is split at the middle of one side, and a sliver closes the crack.
    split = [(0, 8, 3), (8, 1, 3), (0, 1, 8), (2, 2, 3), (5, 5, 5)]
    report = inspect((np.vstack([vertices, [0, 0, 15]]), np.vstack([split, faces[1:]])))[1]
    assert report.degenerate_faces.tolist() == [2, 3, 4]
    assert report.counts() == CLEAN | {"degenerate_faces": 3}


@pytest.mark.parametrize(("gap", "open_edges"), [(1e-6, 0), (1e-2, 36)])
def test_round_off_is_no_crack_but_a_gap_is(gap, open_edges):
    vertices, faces = unwelded(box())
    noise = np.random.default_rng(0).uniform(-gap, gap, vertices.shape)
    assert len(inspect_mesh(Mesh(vertices + noise, faces)).open_edges) == open_edges


@pytest.mark.parametrize("seed", range(5))
def test_edges_agree_with_counting_them_one_by_one(inspect, seed):
    random = np.random.default_rng(seed)
    faces = np.array([random.choice(25, 3, replace=False) for _ in range(150)])
    mesh, report = inspect((random.random((25, 3)), faces))
    uses = Counter(edge for face in mesh.faces for edge in places(mesh, face[[[0, 1], [1, 2], [2, 0]]]))
    assert places(mesh, report.open_edges) == {edge for edge, count in uses.items() if count == 1}
    assert places(mesh, report.non_manifold_edges) == {edge for edge, count in uses.items() if count > 2}


def test_cancelling():
    (cancel := CancelToken()).cancel()
    with pytest.raises(CancelledError):
        inspect_mesh(Mesh(*box()), cancel)

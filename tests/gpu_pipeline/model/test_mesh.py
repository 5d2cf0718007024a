"""The bounds of a mesh are those of the vertices that it uses, however many it has."""

import numpy as np
import pytest

from gpu_pipeline import InputError, Mesh


@pytest.fixture(params=[30, 9000, 200_001])
def arrays(request):
    random = np.random.default_rng(request.param)
    return random.normal(size=(request.param, 3)), random.permutation(request.param).reshape(-1, 3)


@pytest.mark.parametrize("stray", [99, -99, np.nan, np.inf])
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_a_vertex_that_no_face_uses_may_be_anything(arrays, stray, place):
    vertices, faces = arrays
    at = int(place * len(vertices))
    mesh = Mesh(np.insert(vertices, at, (0, stray, 0), axis=0), faces + (faces >= at))
    assert np.array_equal(mesh.bounds, [vertices.min(axis=0), vertices.max(axis=0)])


@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_a_used_vertex_must_be_finite(arrays, value):
    vertices, faces = arrays
    vertices[-1, 2] = value
    with pytest.raises(InputError, match="not finite"):
        Mesh(vertices, faces)


@pytest.mark.parametrize("index", [-1, 200_001, 1 << 32])
def test_an_index_must_name_a_vertex(arrays, index):
    vertices, faces = arrays
    faces[-1, 1] = index
    with pytest.raises(InputError, match=f"index {index},"):
        Mesh(vertices, faces)

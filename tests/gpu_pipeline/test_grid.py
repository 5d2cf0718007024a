"""Rounding and bounds of meshes large enough to be worked on in chunks and in widened rows."""

import numpy as np
import pytest

from gpu_pipeline import Mesh, Settings
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.settings import orientation


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
@pytest.mark.parametrize("axis", "xyz")
@pytest.mark.parametrize("count", [3, 768, 70_005])
def test_every_vertex_goes_to_its_nearest_grid_point(dtype, axis, count):
    vertices = np.asfortranarray(
        np.random.default_rng(count).normal((-90, 5, 300), 40, (count, 3)).astype(dtype)
    )
    mesh = Mesh(vertices, np.arange(count).reshape(-1, 3))
    assert np.array_equal(mesh.bounds, [vertices.min(axis=0), vertices.max(axis=0)])

    turn = orientation(Settings(axis=axis, units="in"))
    placed = vertices.astype(float) @ turn.T
    low = placed.min(axis=0)
    grid = Grid.covering(np.array([low, placed.max(axis=0)]), low[2], turn, 0.0001, 0)
    rounded = grid.rounding.rounded(mesh.vertices)
    assert rounded.min() >= 0
    assert np.abs(grid.to_mm(rounded) - (placed - (0, 0, low[2]))).max() <= 0.0000500001

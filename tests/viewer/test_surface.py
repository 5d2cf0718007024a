import numpy as np
import pytest
import trimesh

from gpu_pipeline import Assembly, CancelledError, CancelToken
from tests.pictures import as_mesh, block
from viewer.scene.surface import Budget, Surface

BUDGET = Budget(draft=1000, full=6000, draft_points=1000)
BALL = as_mesh(trimesh.creation.icosphere(5, radius=10))


def test_a_large_mesh_is_thinned_to_each_budget_and_keeps_its_shape():
    surface = Surface.of(BALL, np.eye(4), BUDGET)
    assert 500 < len(surface.draft) <= 1000 < 3000 < len(surface.full) <= 6000
    assert np.linalg.norm(surface.draft.corners, axis=1) == pytest.approx(10, abs=0.2)


def test_a_band_holds_every_triangle_that_reaches_into_it_and_not_all_the_rest():
    triangles = Surface.of(BALL, np.eye(4), BUDGET).full
    heights = triangles.corners[:, 2].reshape(-1, 3)
    first, count = triangles.between(2, 4)
    reaching = np.flatnonzero((heights.max(axis=1) >= 2) & (heights.min(axis=1) <= 4)) * 3
    assert first <= reaching.min() and reaching.max() < first + count < first + len(heights)


def test_negatives_are_kept_apart_and_add_nothing_to_the_bounds():
    body, cutter = as_mesh(block((0, 0, 0), (4, 4, 4))), as_mesh(block((1, 1, -9), (2, 2, 9)))
    surface = Surface.of(Assembly([Assembly([body], [cutter])]), np.eye(4), BUDGET)
    assert surface.bounds.tolist() == [[0, 0, 0], [4, 4, 4]]
    assert len(surface.full) == len(surface.negatives) == 12


def test_it_can_be_cancelled():
    cancel = CancelToken()
    cancel.cancel()
    with pytest.raises(CancelledError):
        Surface.of(BALL, np.eye(4), BUDGET, cancel)

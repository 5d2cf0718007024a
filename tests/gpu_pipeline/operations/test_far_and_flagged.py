"""Operations keep their place on the grid, and their flags."""

import numpy as np
import pytest

from gpu_pipeline import Mesh, Settings
from gpu_pipeline.toolkit import CHECKS
from tests.gpu_pipeline.expectations import made_by
from tests.shapes import box, rectangle, sheet


@pytest.mark.parametrize("step", [(700, 0), (-700, 0), (300, -650)], ids=str)
def test_a_square_carried_far_past_32_bits_of_grid_steps(slicer, engine, step):
    settings = Settings(engine=engine, resolution=1e-6)
    carried = slicer.region([rectangle(0, 0, 40, 40)], settings)
    for corner in np.arange(1, 9)[:, None] * step:
        target = slicer.region([rectangle(*corner, *corner + 40)], settings)
        carried = made_by(engine, slicer.intersection(slicer.union(carried, target), target))
        assert (carried[0].area, carried[0].rings[0].min(axis=0).tolist()) == (1600, corner.tolist())
        grown = made_by(engine, slicer.offset(carried, 500))
        assert grown[0].rings[0].max(axis=0).tolist() == (corner + 540).tolist()
        assert grown[0].area == pytest.approx(1600 + 160 * 500 + np.pi * 500**2, rel=1e-4)


@pytest.mark.parametrize("kind", CHECKS)
def test_a_check_against_a_flagged_layer_is_flagged(slicer, engine, kind):
    """The second layer's contour stays open, so the third seems to rest on nothing."""
    wall = sheet([(0, 0), (30, 0), (30, 30), (0, 30)], 1, 2)
    tower = Mesh.joined([box((0, 0, 0), (30, 30, 1)), wall, box((0, 0, 2), (30, 30, 4))])
    stack = slicer.slice(tower, Settings(engine=engine, layer_height=1, max_gap=1))
    assert (stack.areas.tolist(), list(stack.fallbacks)) == ([900, 0, 900, 900], [1])
    found = slicer.check(stack, kind)
    assert list(found.fallbacks) == ([1] if kind == "thin_walls" else [1, 2])
    if kind != "thin_walls":
        assert "layer below" in found[2].reason
        assert (found[2].fallback.kind, found[2].fallback.open_chains) == ("open", ())

import numpy as np
import pytest
import trimesh

from gpu_pipeline import Mesh, Settings, Slicer
from viewer.slabs.levels import Level


@pytest.fixture(scope="module")
def cone():
    shape = trimesh.creation.cone(10, 11, sections=40)
    with Slicer() as slicer:
        return slicer.slice(Mesh(shape.vertices, shape.faces), Settings(layer_height=1, engine="cpu"))


def drawn(parts):
    """Each slab's row of the table and its points, from the bottom up."""
    found = []
    for slabs, wanted in parts:
        points, runs = slabs.chunk(0)
        slab_of_point = np.repeat(runs["slab"], runs["count"])
        found += [(slabs.table[n].tolist(), points[slab_of_point == n].tolist()) for n in wanted]
    return sorted(found)


@pytest.mark.parametrize("stride", [1, 2, 3])
def test_a_stack_that_is_drawn_once_has_the_same_slabs_in_rising_order(cone, stride):
    level = Level.of(cone, stride)
    for top in range(len(cone)):
        for bottom in range(top + 1):
            once = level.once_between(bottom, top)
            assert drawn([once]) == drawn(level.between(bottom, top))
            lows, highs = once[0].table["low"], once[0].table["high"]
            assert [*lows, top + 1] == [bottom, *highs]


def test_slabs_of_layers_that_are_not_neighbours_have_those_layers_points(cone):
    slabs = Level.of(cone, 3).body
    for (_, points), layer in zip(drawn([(slabs, range(3))]), (1, 4, 7), strict=True):
        assert np.array_equal(cone.to_mm(np.array(points)), cone[layer].rings[0])

import numpy as np
import pytest
import shapely
import trimesh

from gpu_pipeline import Mesh, Settings, Slicer
from gpu_pipeline.geometry.repeats import repeating
from gpu_pipeline.geometry.ring_tree import RingShapes
from gpu_pipeline.geometry.rings import Rings

DIAMOND = [(0, 500), (500, 0), (1000, 500), (500, 1000)]


def repeats(*layers):
    rings = Rings.stacked([Rings.of_loops([np.array(loop) for loop in loops]) for loops in layers])
    return repeating(rings, RingShapes(rings.boxes, rings.doubled_areas), int).tolist()


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ([DIAMOND[2:] + DIAMOND[:2]], True),
        ([[(250, 749), *DIAMOND]], True),
        ([[(250, 748), *DIAMOND]], False),
        ([DIAMOND[::-1]], False),
        ([[(0, 503), *DIAMOND[1:]]], False),
        ([[(0, 0), (1000, 0), (1000, 1000), (0, 1000)]], False),
        ([], False),
    ],
)
def test_only_rounding_is_overlooked(other, expected):
    assert repeats([DIAMOND], other, [DIAMOND]) == [expected] * 2


def test_what_differs_between_repeating_layers_is_narrow():
    random, verdicts = np.random.default_rng(0), []
    corners = np.array(DIAMOND) * [1, 3]
    for _ in range(200):
        middles = corners + (np.roll(corners, -1, axis=0) - corners) * random.uniform(0.1, 0.9, (2, 4, 1))
        middles += random.normal(0, 10 ** random.uniform(-2, 1), middles.shape)
        loops = [np.stack([corners, one.round()], axis=1).reshape(-1, 2) for one in middles]
        verdicts += repeats(*([loop] for loop in loops))
        assert not verdicts[-1] or shapely.hausdorff_distance(*map(shapely.LinearRing, loops)) <= 1.5
    assert 20 < sum(verdicts) < 180


def test_checks_compare_only_the_layers_of_a_step():
    """A tube on a narrower one."""
    tubes = [trimesh.creation.annulus(1, radius, 1) for radius in (2, 3)]
    parts = [Mesh(tube.vertices + np.array([0, 0, z]), tube.faces) for z, tube in enumerate(tubes)]
    slicer = Slicer()
    stack = slicer.slice(Mesh.joined(parts), Settings(layer_height=0.25, engine="cpu"))
    added = slicer.check(stack, "added")
    assert np.allclose(added.areas, np.diff(stack.areas, prepend=stack.areas[0]), atol=0.01)
    assert added.counts["segments"] < len(stack.points) / 2

"""Given boundaries and height ranges, and what is made from such layers."""

import pickle

import numpy as np
import pytest

from gpu_pipeline import Assembly, InputError, Settings, Stairs
from tests.shapes import loft, rectangle

SQUARE = rectangle(0, 0, 10, 10)
BLOCK = loft(SQUARE, SQUARE, 5, 7)
UNEVEN = [0, 0.1, 0.4, 0.5, 0.8, 1.1, 1.2]


def test_layers_are_cut_at_the_middles_of_their_boundaries(slicer, engine):
    wedge = loft(SQUARE, rectangle(0, 0, 4, 10), 5, 6.2)
    stack = slicer.slice(wedge, Settings(boundaries=np.array(UNEVEN), engine=engine))
    assert (stack.engine, dict(stack.fallbacks)) == (engine, {})
    assert stack.z.tolist() == [0.05, 0.25, 0.45, 0.65, 0.95, 1.15]
    assert (
        stack.thicknesses.tolist() == [layer.thickness for layer in stack] == [0.1, 0.3, 0.1, 0.3, 0.3, 0.1]
    )
    assert stack.volume == pytest.approx(70 * 1.2)
    lean = 5 / 26**0.5
    assert stack.stairs.own == Stairs(6, 0.3, pytest.approx(0.3 * lean))
    assert pickle.loads(pickle.dumps(stack)).stairs == stack.stairs


def test_a_flat_face_counts_by_its_distance_from_a_boundary(slicer):
    stairs = slicer.slice(BLOCK, Settings(boundaries=[0, 2], layer_height=0.9, engine="cpu")).stairs
    assert (stairs.own, stairs.even, stairs.fine) == (Stairs(1, 2, 0), Stairs(2, 0.9, 0.2), None)


def test_an_overhang_may_reach_as_far_as_the_cuts_are_apart(slicer, engine):
    settings = Settings(boundaries=UNEVEN, engine=engine, check=True)
    for lean, pieces in ((1, 0), (2, 1)):
        stack = slicer.slice(loft(SQUARE, rectangle(0, 0, 10 + 1.2 * lean, 10), 0, 1.2), settings)
        flagged = stack.checks["overhangs"]
        assert flagged.engine == engine
        assert flagged.areas[1:] == pytest.approx(np.array([2, 2, 2, 3, 2]) * (lean - 1), abs=0.01)
        assert len(slicer.places(stack, "overhangs", flagged).areas) == pieces


def test_a_bridge_has_its_true_span_and_an_island_its_layer(slicer):
    legs = [loft(leg, leg, 0, 0.8) for leg in (rectangle(0, 0, 2, 10), rectangle(8, 0, 10, 10))]
    model = Assembly([*legs, loft(SQUARE, SQUARE, 0.8, 1.2), loft(SQUARE + 20, SQUARE + 20, 0.4, 1.2)])
    stack = slicer.slice(model, Settings(boundaries=UNEVEN, engine="cpu", check=True))
    assert np.nanmax(slicer.places(stack, "overhangs", stack.checks["overhangs"]).spans) == pytest.approx(
        6, abs=0.01
    )
    assert np.flatnonzero(stack.checks["islands"].areas).tolist() == [2]


def test_operations_keep_the_thicknesses_and_say_when_two_stacks_differ(slicer):
    first = slicer.slice(BLOCK, Settings(adaptive=0.1, layer_height=0.8, engine="cpu"))
    half = loft(SQUARE / 2, SQUARE / 2, 5, 6.5)
    with pytest.raises(InputError, match="boundaries of the first"):
        slicer.difference(first, slicer.slice(half, Settings(adaptive=0.1, layer_height=0.8, engine="cpu")))
    carved = slicer.difference(first, slicer.slice(half, Settings(boundaries=first.boundaries, engine="cpu")))
    assert (carved.volume, carved.warnings, carved.stairs) == (pytest.approx(200 - 25 * 1.6), (), None)
    one, other = (
        slicer.slice(BLOCK, Settings(boundaries=edges, engine="cpu")) for edges in ([0, 2], [0.5, 1.5])
    )
    assert "differ in thickness" in slicer.union(one, other).warnings[0]


@pytest.mark.parametrize(
    ("ranges", "first", "thicknesses", "warning"),
    [
        ([(0.5, 1, 0.25)], None, [0.5, 0.25, 0.25, 0.5, 0.5], ""),
        ([(1.5, 99, 0.3), (0, 0.5, 0.25)], None, [0.25, 0.25, 0.5, 0.5, 0.3, 0.3], ""),
        ([(0.8, 1.5, 0.3)], None, [0.5, 0.3, 0.3, 0.2, 0.2, 0.5], ""),
        ([(0, 1, 0.2)], 0.4, [0.4, 0.2, 0.2, 0.2, 0.5, 0.5], ""),
        ([(0.41, 1, 0.3)], 0.4, [0.4, 0.3, 0.3, 0.5, 0.5], ""),
        ([(0, 0.3, 0.1)], 0.5, [0.5] * 4, "within the first layer"),
        ([(2, 3, 0.1)], None, [0.5] * 4, "above the model"),
    ],
)
def test_a_range_has_layers_of_its_own_and_ends_on_boundaries(slicer, ranges, first, thicknesses, warning):
    stack = slicer.slice(
        BLOCK, Settings(layer_height=0.5, first_layer_height=first, height_ranges=ranges, engine="cpu")
    )
    assert stack.thicknesses.tolist() == thicknesses
    assert [warning in text for text in stack.warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"boundaries": [1]}, "two or more"),
        ({"boundaries": [0, 1, 1]}, "each greater"),
        ({"boundaries": [0, float("nan")]}, "finite"),
        ({"boundaries": 3}, "list of numbers"),
        ({"boundaries": range(100_002)}, "past the limit"),
        ({"boundaries": [0, 1], "heights": [1]}, "not both"),
        ({"boundaries": [0, 1], "adaptive": 0.1}, "combined with adaptive"),
        ({"boundaries": [0, 1], "first_layer_height": 0.1}, "combined with a first layer"),
        ({"heights": [1], "height_ranges": [(0, 1, 0.1)]}, "combined with height ranges"),
        ({"adaptive": 0}, "greater than zero"),
        ({"adaptive": 0.1, "min_layer_height": 0.3}, "more than the layer height"),
        ({"height_ranges": (0, 1, 0.1)}, "list of"),
        ({"height_ranges": ["abc"]}, "finite number"),
        ({"height_ranges": [(2, 1, 0.1)]}, "end above its start"),
        ({"height_ranges": [(-1, 1, 0.1)]}, "not be negative"),
        ({"height_ranges": [(0, 1, 0)]}, "greater than zero"),
        ({"height_ranges": [(0, 2, 0.1), (1, 3, 0.1)]}, "0 to 2 mm and 1 to 3 mm overlap"),
        ({"height_ranges": [(0, 1, 1e-9)]}, "past the limit"),
    ],
)
def test_nonsense_and_contradictions_are_refused(slicer, settings, message):
    with pytest.raises(InputError, match=message):
        slicer.slice(BLOCK, Settings(**settings))

"""A bed that is fixed, so that a model may stand above it or be sunk into it."""

import numpy as np
import pytest

from gpu_pipeline import Assembly, InputError, Settings
from tests.gpu_pipeline.expectations import as_bytes, made_by, shapes_of
from tests.shapes import box, circle, loft, rectangle, without_faces

CUBE = box((0, 0, 0), (10, 10, 10))
# Its side is 20 mm at z = 0, and 2 mm less for each millimetre above.
PYRAMID = loft(rectangle(-10, -10, 10, 10), rectangle(-2, -2, 2, 2), 0, 8)


@pytest.mark.parametrize("options", [{}, {"adaptive": 0.1}, {"scale": 1.7, "units": "cm"}, {"axis": "y"}])
def test_a_bed_at_the_lowest_point_changes_nothing(slicer, engine, options):
    cone = loft(circle(5, 17), circle(2, 17), 0.123, 4)
    lowest = cone.bounds[0, "xyz".index(options.get("axis", "z"))]
    for model in (cone, Assembly([cone], [box((0, 0, -9), (1, 1, 9))])):
        plain, fixed = (
            made_by(engine, slicer.slice(model, Settings(layer_height=1, engine=engine, bed=bed, **options)))
            for bed in (None, lowest)
        )
        assert as_bytes(fixed) == as_bytes(plain)
        assert (fixed.size, fixed.z.tolist()) == (plain.size, plain.z.tolist())


def test_a_raised_model_has_empty_layers_below_it(slicer, engine):
    stack = made_by(engine, slicer.slice(CUBE, Settings(layer_height=2, bed=-2, scale=2, engine=engine)))
    assert stack.areas.tolist() == [0, 0] + [400] * 10
    assert (stack.size, stack.transform[2, 3]) == ((20, 20, 20), 4)


def test_what_is_below_the_bed_is_not_made(slicer, engine):
    stack = made_by(engine, slicer.slice(PYRAMID, Settings(layer_height=1, bed=3, engine=engine)))
    assert stack.areas.tolist() == [side**2 for side in (13, 11, 9, 7, 5)]
    assert stack.size == (14, 14, 5)


def test_a_cut_that_is_asked_for_below_the_bed_is_empty(slicer, engine):
    stack = made_by(engine, slicer.slice(CUBE, Settings(heights=[-2, -1, 1], bed=5, engine=engine)))
    assert stack.areas.tolist() == [0, 0, 100]


def test_adaptive_layers_count_from_the_bed(slicer):
    raised = made_by("gpu", slicer.slice(CUBE, Settings(layer_height=1, adaptive=0.1, bed=-1.3)))
    assert raised.volume == pytest.approx(1000)
    assert raised.stairs.own.worst_step == 0
    sunk = made_by("gpu", slicer.slice(PYRAMID, Settings(layer_height=1, adaptive=0.2, bed=3.3)))
    assert sunk.boundaries[[0, -1]].tolist() == [0, 4.7]
    assert sunk.areas == pytest.approx((20 - 2 * (sunk.z + 3.3)) ** 2, abs=0.01)
    assert sunk.stairs.own.worst_step == pytest.approx(0.2)


def test_a_sunk_open_mesh_is_bridged(slicer, engine):
    settings = Settings(layer_height=1, bed=3, engine=engine)
    stack = slicer.slice(without_faces(PYRAMID, 0), settings)
    assert (stack.engine, {one.kind for one in stack.fallbacks.values()}) == (engine, {"open"})
    assert shapes_of(stack) == shapes_of(slicer.slice(PYRAMID, settings))


def test_a_sunk_part_is_hollowed_and_drained_like_one_that_was_cut_off(slicer, engine):
    holes = [((5, 5, 10), (0, 0, -1), 2)]
    settings = Settings(layer_height=0.25, hollow=1.5, drain=2, holes=holes, engine=engine)
    whole = made_by(engine, slicer.slice(CUBE, settings))
    sunk = slicer.slice(box((0, 0, -7), (10, 10, 10)), Settings(**{**vars(settings), "bed": 0}))
    assert as_bytes(made_by(engine, sunk)) == as_bytes(whole)
    assert sunk.drilled == whole.drilled
    assert sunk.areas[0] > 90 and sunk.areas[20] < 60


@pytest.mark.parametrize(("bed", "words"), [(10, "below the bed"), (np.nan, "finite"), (-1e9, "layers")])
def test_a_bed_that_leaves_nothing_to_slice_is_refused(slicer, bed, words):
    with pytest.raises(InputError, match=words):
        slicer.slice(CUBE, Settings(bed=bed))

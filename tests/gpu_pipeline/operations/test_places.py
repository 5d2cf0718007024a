"""Findings joined from layer to layer, and bridges told from overhangs."""

import numpy as np
import pytest
import shapely
from scipy import ndimage
from shapely import affinity, box

from gpu_pipeline import CancelledError, CancelToken, InputError
from tests.gpu_pipeline.expectations import made_by
from tests.gpu_pipeline.soups import pixels, slice_shapes, slice_soups

ANGLES = [0, 45, 90, *np.random.default_rng(1).uniform(0, 360, 9)]


@pytest.fixture
def places(slicer, engine):
    """Layers are 1 mm thick, so each may reach 1 mm beyond the last."""

    def find(shapes, kind="overhangs", **limits):
        stack = slice_shapes(slicer, shapes, engine=engine)
        flagged = made_by(engine, slicer.check(stack, kind, **limits))
        found = slicer.places(stack, kind, flagged)
        assert (found.engine, found.reason) == (engine, None)
        assert np.bincount(found.of_rings, flagged.ring_areas) == pytest.approx(found.areas)
        regions = {worst: shapely.geometry.shape(flagged[worst]) for worst in set(found.worsts)}
        for point, worst in zip(found.points, found.worsts, strict=True):
            assert regions[worst].contains(shapely.Point(point[:2]))
        return found

    return find


def at_every_angle(shape):
    return shapely.union_all(
        [affinity.translate(affinity.rotate(shape, angle, (0, 0)), 100 * n) for n, angle in enumerate(ANGLES)]
    )


def disc(radius):
    return shapely.Point(0, 0).buffer(radius, 24)


SLAB = box(0, 0, 30, 20)
# The support, the layer on it, and the span.
ROOFS = {
    "gate": (SLAB - box(5, 0, 25, 20), SLAB, 20),
    "narrow beam": (SLAB - box(5, 0, 25, 20), box(0, 9, 30, 9.5), 20),
    "skew beam": (SLAB - box(5, 0, 25, 20), shapely.Polygon([(0, 2), (30, 17), (30, 18), (0, 3)]), 22.1),
    "wide, short gate": (SLAB - box(5, 0, 8, 20), SLAB, 3),
    "lid, the short way": (SLAB - box(2, 2, 28, 12), SLAB, 10),
    "round lid": (disc(9) - disc(6), disc(9), 12),
    "niche": (SLAB - box(5, 0, 17, 8), SLAB, 12),
    "lid with a small hole": (disc(9) - disc(6), disc(9) - disc(0.5), 12),
    "shelf": (box(0, 0, 5, 20), SLAB, np.nan),
    "shelf in a corner": (SLAB - box(5, 5, 30, 20), SLAB, np.nan),
    "brim": (disc(5), disc(9), np.nan),
    "lip inside a tube": (disc(9) - disc(8), disc(9) - disc(6), np.nan),
    "ledge between two walls": (SLAB - box(3, 0, 27, 8), SLAB - box(3, 0, 27, 6.5), np.nan),
    "balcony on two brackets": (box(0, 0, 4, 2) | box(26, 0, 30, 2), SLAB, np.nan),
    "island": (box(-9, 0, -5, 5), SLAB, np.nan),
}


@pytest.mark.parametrize("name", ROOFS)
def test_a_bridge_is_held_on_opposite_sides(places, name):
    *shapes, span = ROOFS[name]
    found = places([at_every_angle(shape) for shape in shapes])
    assert found.spans == pytest.approx([span] * len(ANGLES), rel=0.02, nan_ok=True)
    assert found.areas == pytest.approx(found.areas[0], rel=0.002)


def test_a_groove_that_bends_is_not_spanned_lengthwise(places):
    shapes = SLAB - box(2, 2, 28, 5) - box(2, 2, 5, 18), SLAB
    assert (places([at_every_angle(shape) for shape in shapes]).spans < 5).tolist() == [True] * len(ANGLES)


def test_a_slope_is_one_place_with_its_worst_layer_and_box(places):
    reaches = [(5, 0), (7, 0), (11, 0), (13, 3), (13, 3), (16, 3)]
    found = places([box(-left, 0, right, 4) for right, left in reaches])
    rows = sorted(zip(found.firsts, found.lasts, found.worsts, found.areas.round(2), strict=True))
    assert rows == [(1, 3, 2, 20), (3, 3, 3, 8), (5, 5, 5, 8)]
    assert found.boxes[found.areas.argmax()].ravel() == pytest.approx([8, 0, 11, 4], abs=0.001)


def test_an_arch_is_two_overhangs_and_a_bridge(places):
    found = places([SLAB - box(15 - half, 0, 15 + half, 20) for half in (9, 7, 5)] + [SLAB])
    rows = sorted(zip(found.firsts, found.lasts, np.nan_to_num(found.spans).round(2), strict=True))
    assert rows == [(1, 2, 0), (1, 2, 0), (3, 3, 10)]


def test_two_slopes_that_meet_are_one_place(places):
    found = places([box(0, 0, 2, 9), box(0, 0, 4, 2) | box(0, 7, 4, 9) | box(0, 0, 2, 9), box(0, 0, 7, 9)])
    assert (found.firsts.tolist(), found.lasts.tolist()) == ([1], [2])


def test_each_island_is_a_place_less_its_holes(places):
    found = places([box(-9, 0, -5, 5), SLAB - box(1, 1, 29, 19) | box(5, 5, 7, 7)], "islands")
    assert sorted(found.areas) == [4, 96]


def test_thin_walls_join_where_they_overlap_or_lean(places):
    tubes = (disc(5) - disc(4.7)) | (disc(4.5) - disc(4.2))
    found = places([tubes | box(9 + n / 2, 0, 9.2 + n / 2, 9) for n in range(4)], "thin_walls")
    assert (found.firsts.tolist(), found.lasts.tolist(), found.worsts.tolist()) == ([0] * 3, [3] * 3, [0] * 3)


@pytest.mark.parametrize(("length", "is_neck"), [(1, True), (20, False)])
def test_a_long_wall_between_thick_parts_is_no_neck(places, length, is_neck):
    shape = box(-5, 0, 0, 5) | box(0, 2, length, 2.3) | box(length, 0, length + 5, 5)
    assert places([shape], "thin_walls").is_neck.tolist() == [is_neck]


def test_a_fin_is_no_neck(places):
    assert places([box(-5, 0, 0, 5) | box(0, 2, 1, 2.3)], "thin_walls").is_neck.tolist() == [False]


@pytest.mark.parametrize("batch_segments", [None, 300])
def test_overlapping_pieces_against_labelled_voxels(tuned, engine, batch_segments):
    slicer, voxels = tuned(batch_segments=batch_segments), np.random.default_rng(1).random((12, 14, 14)) < 0.3
    voxels[4], voxels[4, 1:-1, 1:-1], voxels[4, 5:9, 5:9] = True, False, True
    stack = slice_soups(slicer, [pixels(picture, 20) for picture in voxels], engine=engine)
    # The check is only a way to join by overlap; any layers will do as its result.
    found = slicer.places(stack, "added", stack)
    labels = ndimage.label(voxels)[0]
    expected = [
        (layers.start, layers.stop - 1, 400 * size)
        for (layers, *_), size in zip(
            ndimage.find_objects(labels), np.bincount(labels.ravel())[1:], strict=True
        )
    ]
    assert found.engine == engine
    assert sorted(zip(found.firsts, found.lasts, found.areas, strict=True)) == sorted(expected)


@pytest.mark.parametrize("kind", ["islands", "overhangs", "thin_walls", "added"])
@pytest.mark.parametrize("layers", [1, 3])
def test_nothing_flagged_makes_no_place(places, kind, layers):
    assert len(places([SLAB] * layers, kind)) == 0


def test_cancelling_and_stacks_that_do_not_match(slicer):
    stack, cancel = slice_shapes(slicer, [disc(5), disc(9)]), CancelToken()
    flagged = slicer.check(stack, "overhangs")
    with pytest.raises(InputError, match="this stack"):
        slicer.places(slice_shapes(slicer, [SLAB]), "overhangs", flagged)
    cancel.cancel()
    with pytest.raises(CancelledError):
        slicer.places(stack, "overhangs", flagged, cancel=cancel)

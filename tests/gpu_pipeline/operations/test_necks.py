"""Necks of every shape, width and rotation. Shapely draws them, and says what they join."""

import numpy as np
import pytest
import shapely
from shapely import affinity

from tests.gpu_pipeline.expectations import made_by
from tests.gpu_pipeline.soups import slice_shapes
from tests.shapes import circle

BAR = shapely.box(-3, -2, 3, 2)


def wedge(gap, half_width, lean=0):
    return shapely.Polygon([(0, gap), (lean + half_width, 3), (lean - half_width, 3)])


def disc(gap, radius):
    return shapely.Point(0, gap + radius).buffer(radius, 16)


def between(notch):
    """The bar, less a notch above the origin and the same one below."""
    return BAR - notch - affinity.rotate(notch, 180, (0, 0))


# Each is as wide as asked at the origin, and nowhere narrower.
NECKS = {
    "sharp notches": lambda width: between(wedge(width / 2, 0.1)),
    "wide notches": lambda width: between(wedge(width / 2, 2)),
    "leaning notches": lambda width: between(wedge(width / 2, 0.5, lean=1.5)),
    "slits": lambda width: between(shapely.box(-0.005, width / 2, 0.005, 3)),
    "slots": lambda width: between(shapely.box(-0.1, width / 2, 0.1, 3)),
    "one notch": lambda width: shapely.box(-3, -width / 2, 3, 2) - wedge(width / 2, 0.3),
    "one slot": lambda width: shapely.box(-3, -width / 2, 3, 2) - shapely.box(-0.04, width / 2, 0.04, 3),
    "two small holes": lambda width: between(disc(width / 2, 0.1)),
    "two large holes": lambda width: between(disc(width / 2, 0.6)),
    "a hole by the edge": lambda width: shapely.box(-3, -width / 2, 3, 2) - disc(width / 2, 0.2),
    "overlapping corners": lambda width: (
        shapely.box(-2, -2, *[width / 8**0.5] * 2) | shapely.box(*[-width / 8**0.5] * 2, 2, 2)
    ),
}


def thin_walls(slicer, engine, shapes):
    stack = slice_shapes(slicer, shapes, engine=engine)
    return stack, made_by(engine, slicer.check(stack, "thin_walls"))


def turned_necks(name, widths):
    angles = np.random.default_rng(1).uniform(0, 360, len(widths))
    angles[:3] = 0, 45, 90
    return [affinity.rotate(NECKS[name](w), angle, (0, 0)) for w, angle in zip(widths, angles, strict=True)]


@pytest.mark.parametrize("name", NECKS)
def test_a_neck_is_a_thin_wall_at_any_width_and_rotation(slicer, engine, name):
    # The last 0.009 mm of each sharp notch is narrower than a hairline, and counts as closed.
    widest = 0.36 if name == "sharp notches" else 0.38
    narrow, wide = np.geomspace(0.02, widest, 16), np.linspace(0.4, 0.6, 8)
    stack, found = thin_walls(slicer, engine, turned_necks(name, [*narrow, *wide]))
    assert [layer.outers for layer in found] == [1] * len(narrow) + [0] * len(wide)
    for layer in found[: len(narrow)]:
        assert shapely.geometry.shape(layer).contains(shapely.Point(0, 0))
    places = slicer.places(stack, "thin_walls", found)
    assert (places.engine, places.is_neck.tolist(), places.lasts.tolist()) == (engine, [True], [15])


@pytest.mark.parametrize("name", NECKS)
def test_the_area_of_a_neck_does_not_depend_on_rotation(slicer, name):
    areas = thin_walls(slicer, "gpu", turned_necks(name, [0.1] * 12))[1].areas
    assert areas == pytest.approx(areas[0], rel=0.2)


def test_a_pin_that_vanishes_does_not_hide_a_neck(slicer, engine):
    """One more piece and one fewer: shrinking leaves their number as it was."""
    shape = NECKS["sharp notches"](0.1) | shapely.box(5, 0, 5.2, 0.2)
    assert thin_walls(slicer, engine, [shape])[1][0].outers == 2


def test_random_shapes_come_apart_at_their_thin_walls(slicer, engine):
    """Without its thin walls, no piece of a layer holds two parts that a disc cannot pass between."""
    random, shapes = np.random.default_rng(3), []
    for _ in range(40):
        cuts = [shapely.Polygon(at + random.normal(0, 0.5, (3, 2))) for at in random.uniform(-3, 3, (20, 2))]
        shapes.append(BAR - shapely.union_all(cuts).buffer(0.01, 1))
    stack, found = thin_walls(slicer, engine, shapes)
    parted = 0
    for layer, thin in zip(*(map(shapely.geometry.shape, one) for one in (stack, found)), strict=True):
        passable = shapely.get_parts(layer.buffer(-0.19))
        thick = [part for part in passable if not part.buffer(-0.05).is_empty]
        for piece in shapely.get_parts(layer - thin.buffer(0.001)):
            assert sum(piece.intersects(part.buffer(-0.05)) for part in thick) <= 1
        parted += len(thick) > len(shapely.get_parts(layer))
    assert parted > 10


def bump(width, height):
    return BAR | shapely.box(0, 0, width, 2 + height)


NOT_THIN = {
    "a low bump": bump(0.2, 0.05),
    "a step": BAR | shapely.box(0, 0, 3.03, 2.03),
    "a small fillet": BAR.buffer(0.05, 8),
    "a corner between arcs": shapely.Point(1, 0).buffer(2, 32) & shapely.Point(-1, 0).buffer(2, 32),
    "a knurl": shapely.Polygon(circle(3, 200) * np.tile([1, 1.027], 100)[:, None]),
    "a slit": BAR - shapely.box(0, 0, 0.01, 3),
}
THIN = {
    "a fin": bump(0.2, 1),
    "a rib": bump(0.15, 0.3),
    "a barb beside a wall": BAR | shapely.Polygon([(0, 1.9), (0.4, 1.9), (0.4, 2.05), (1.3, 2.1), (0, 2.35)]),
    "a hair": bump(0.005, 0.5),
    "a lone pin": BAR | shapely.Point(5, 0).buffer(0.02),
}


@pytest.mark.parametrize("name", [*NOT_THIN, *THIN])
def test_corners_and_texture_are_not_thin_but_small_features_are(slicer, engine, name):
    shapes = [affinity.rotate((NOT_THIN | THIN)[name], angle) for angle in range(0, 360, 37)]
    assert [layer.outers for layer in thin_walls(slicer, engine, shapes)[1]] == [name in THIN] * 10

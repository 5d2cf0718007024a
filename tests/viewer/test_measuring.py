import math

import numpy as np
import pytest

from gpu_pipeline import Settings, Slicer
from tests.shapes import circle, rectangle, turned
from viewer.geometry.measuring import Ruler

PIXEL, REACH = 0.05, 0.4


def ruler_of(*rings):
    with Slicer() as slicer:
        return Ruler(slicer.region(rings, Settings(engine="cpu", fill="evenodd"))[0])


def measured(ruler, *clicks):
    return ruler.between(*(ruler.snapped(tuple(click), PIXEL, REACH) for click in clicks))


@pytest.mark.parametrize("degrees", [0, 17, 90, 211])
def test_two_clicks_beside_a_wall_measure_square_across_it(degrees):
    ruler = ruler_of(turned(rectangle(0, 0, 4, 30), degrees))
    clicks = turned(np.array([(-0.2, 10), (4.25, 11.3)]), degrees)
    for pair in (clicks, clicks[::-1]):
        found = measured(ruler, *pair)
        assert (found.kind, str(found)) == ("square", "4.000 mm")


def test_corners_snap_and_a_free_end_gives_only_the_digits_of_a_pixel():
    ruler = ruler_of(rectangle(0, 0, 3, 4))
    assert str(measured(ruler, (0.1, -0.2), (3.2, 3.9))) == "5.000 mm"
    assert str(measured(ruler, (0.1, -0.2), (-7.1234, 0))) == "7.1 mm"
    along_one_edge, at_right_angles = (
        measured(ruler, (-0.1, 1), (0.1, 3)),
        measured(ruler, (-0.1, 2), (1.5, 4.1)),
    )
    assert [(one.kind, str(one)) for one in (along_one_edge, at_right_angles)] == [
        ("distance", "2.0 mm"),
        ("distance", "2.5 mm"),
    ]


def test_an_end_that_can_slip_only_across_the_distance_costs_few_digits():
    ruler = ruler_of(rectangle(0, 0, 20, 4), rectangle(10, 10.5, 12, 12))
    pixel = 0.12
    found = ruler.between(*(ruler.snapped(point, pixel, 8 * pixel) for point in ((10, 4.1), (10.1, 10.4))))
    assert (found.kind, str(found)) == ("distance", "6.50 mm")


def test_a_click_in_a_wall_gives_its_thickness_even_near_its_end():
    ruler = ruler_of(turned(rectangle(0, 0, 4, 30), 25))
    for click in turned(np.array([(2, 15), (2, 0.3), (0.5, 29)]), 25):
        found = ruler.probe(tuple(click))
        assert (found.kind, str(found)) == ("wall", "4.000 mm")
    assert ruler.probe((-20, -20)) is None


def test_a_tube_has_a_wall_and_a_diameter_with_its_flats():
    ruler = ruler_of(circle(10, 32, (40, 7)), circle(8, 32, (40, 7)))
    hole, wall = ruler.probe((43, 5)), ruler.probe((40.5, 16))
    assert (str(hole), hole.across_flats) == (
        "Ø 16.000 mm",
        pytest.approx(16 * math.cos(math.pi / 32), abs=2e-4),
    )
    assert (wall.kind, wall.length) == ("wall", pytest.approx(2 * math.cos(math.pi / 32), abs=2e-4))


@pytest.mark.parametrize(
    ("inner", "width"),
    [
        ([rectangle(-6, -1.5, 6, 1.5)], 3),
        ([circle(4, 6)], 4 * math.sqrt(3)),
        ([circle(5, 256), circle(1, 256)], 4),
    ],
)
def test_a_hole_that_is_not_an_empty_circle_gives_its_width(inner, width):
    found = ruler_of(rectangle(-10, -10, 10, 10), *inner).probe((2, 0.1))
    assert (found.kind, found.length) == ("gap", pytest.approx(width, abs=1e-3))

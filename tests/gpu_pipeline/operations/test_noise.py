"""Rounding makes no finding and hides none, however a model is turned."""

import numpy as np
import pytest

from gpu_pipeline import Mesh, Settings
from tests.gpu_pipeline.expectations import made_by
from tests.shapes import circle, loft, prism, rectangle, turned

ANGLES = [*range(0, 360, 20), *np.random.default_rng(1).uniform(0, 360, 22)]


def at_every_angle(*blocks):
    """A copy of the blocks, each an outline and two heights, for each angle. They stand in a row."""
    return Mesh.joined(
        [
            prism(turned(outline, angle) + np.array([50.00003 * number, 0]), bottom, top)
            for number, angle in enumerate(ANGLES)
            for outline, bottom, top in blocks
        ]
    )


def checked(slicer, engine, mesh, kind, **settings):
    stack = slicer.slice(mesh, Settings(**{"engine": engine, "layer_height": 0.7, **settings}))
    return made_by(engine, slicer.check(stack, kind))


BASE = rectangle(0, 0, 10, 10), 0, 2


@pytest.mark.parametrize("resolution", [0.0001, 0.01])
@pytest.mark.parametrize(
    "block", [rectangle(10, 0, 15, 10), rectangle(10, 1.3, 15, 7.7), rectangle(10, 10, 15, 15)], ids=range(3)
)
def test_a_block_that_meets_the_one_below_only_at_its_edge_is_an_island(slicer, engine, block, resolution):
    found = checked(slicer, engine, at_every_angle(BASE, (block, 2, 4)), "islands", resolution=resolution)
    assert [layer.outers for layer in found] == [0, 0, 0, len(ANGLES), 0, 0]


@pytest.mark.parametrize("block", [rectangle(9.998, 1, 15, 7), rectangle(9.997, 9.997, 15, 15)], ids=range(2))
def test_an_overlap_of_microns_is_support(slicer, engine, block):
    assert len(checked(slicer, engine, at_every_angle(BASE, (block, 2, 4)), "islands").points) == 0


@pytest.mark.parametrize("kind", ["added", "removed", "overhangs"])
@pytest.mark.parametrize("sides", [4, 37, 300])
def test_upright_walls_change_nothing(slicer, engine, kind, sides):
    mesh = at_every_angle((circle(7, sides), 0, 3))
    assert len(checked(slicer, engine, mesh, kind, overhang_angle=0).points) == 0


@pytest.mark.parametrize("kind", ["added", "removed"])
def test_a_draft_of_half_a_degree_is_a_change(slicer, engine, kind):
    radii = (5, 5.02) if kind == "added" else (5.02, 5)
    found = checked(slicer, engine, loft(*map(circle, radii), 0, 2), kind, layer_height=0.2)
    assert found.areas[1:] == pytest.approx(2 * np.pi * 5 * 0.002, rel=0.05)


def test_a_hairline_left_between_two_bodies_is_no_wall_but_a_foil_is(slicer, engine):
    for width, count in [(0.0002, 0), (0.002, len(ANGLES))]:
        mesh = at_every_angle(BASE, (rectangle(12, 0, 12 + width, 10), 0, 2))
        assert [layer.outers for layer in checked(slicer, engine, mesh, "thin_walls")] == [count] * 3


def test_a_coarse_grid_takes_no_wall_for_noise(slicer, engine):
    mesh = prism(rectangle(0, 0, 0.04, 10), 0, 1)
    assert checked(slicer, engine, mesh, "thin_walls", resolution=0.01).areas.tolist() == pytest.approx([0.4])


def test_a_coarse_grid_tells_a_pin_that_stands_from_one_that_floats(slicer, engine):
    pins = [prism(rectangle(x, 0, x + 0.04, 0.04), bottom, 4) for x, bottom in [(0, 0), (1, 2)]]
    found = checked(slicer, engine, Mesh.joined(pins), "islands", resolution=0.01)
    assert [layer.outers for layer in found] == [0, 0, 0, 1, 0, 0]


def test_bodies_that_share_a_face_have_no_island_and_no_neck(slicer, engine):
    mesh = at_every_angle(BASE, (rectangle(10, 3, 20, 7), 0, 2), (rectangle(-5, 2.3, 0, 6), 0.8, 2))
    for kind in ("islands", "thin_walls"):
        assert len(checked(slicer, engine, mesh, kind).points) == 0, kind


def test_on_a_coarse_grid_bodies_that_share_a_face_still_stand_on_themselves(slicer, engine):
    mesh = at_every_angle(BASE, (rectangle(10, 3, 20, 7), 0, 2))
    assert len(checked(slicer, engine, mesh, "islands", resolution=0.01).points) == 0


def test_a_block_that_meets_its_neighbour_only_at_a_corner_is_an_island(slicer, engine):
    found = checked(slicer, engine, at_every_angle(BASE, (rectangle(10, 10, 15, 15), 0.8, 2)), "islands")
    assert [layer.outers for layer in found] == [0, len(ANGLES), 0]
    assert found.areas[1] == pytest.approx(25 * len(ANGLES), rel=1e-3)


@pytest.mark.parametrize(
    ("outlines", "count"),
    [
        ((rectangle(0, 0, 10, 0.3), rectangle(0.1, 0.3, 9.95, 0.6)), 0),
        ((rectangle(0, 0, 10, 0.15), rectangle(0.1, 0.15, 9.95, 0.3)), 1),
        ((rectangle(0, 0, 10, 10), rectangle(10, 3, 20, 7)), 0),
    ],
    ids=["thick together", "thin together", "blocks"],
)
def test_bodies_side_by_side_are_one_wall(slicer, engine, outlines, count):
    """A layer for each angle, so that a slit in one cannot draw attention to a crack in another."""
    walls = [
        prism(turned(outline, angle), number, number + 1)
        for number, angle in enumerate(ANGLES)
        for outline in outlines
    ]
    found = checked(slicer, engine, Mesh.joined(walls), "thin_walls", layer_height=1)
    assert [layer.outers for layer in found] == [count] * len(ANGLES)


def test_a_deck_of_two_bodies_is_one_bridge(slicer, engine):
    piers = [(rectangle(x, 0, x + 3, 8), 0, 0.7) for x in (0, 17)]
    mesh = at_every_angle(*piers, (rectangle(0, 0, 10, 8), 0.7, 1.4), (rectangle(10, 0.3, 20, 7.9), 0.7, 1.4))
    stack = slicer.slice(mesh, Settings(engine=engine, layer_height=0.7))
    places = slicer.places(stack, "overhangs", made_by(engine, slicer.check(stack, "overhangs")))
    assert places.spans == pytest.approx([14] * len(ANGLES), abs=0.05)


@pytest.mark.parametrize(("resolution", "width"), [(0.01, 0.35), (0.02, 0.3), (0.05, 0.15)])
def test_a_coarse_grid_hides_no_thin_wall(slicer, engine, resolution, width):
    mesh = at_every_angle((rectangle(0, 0, 10, width), 0, 1))
    found = checked(slicer, engine, mesh, "thin_walls", resolution=resolution)
    assert found.areas[0] == pytest.approx(10 * width * len(ANGLES), rel=0.1)

"""Offsets and closing. Soups are in millimetres here, since the tolerance of arcs is."""

import math

import numpy as np
import pytest
from trimesh.transformations import rotation_matrix

from benchmarks.soups import random_soups
from gpu_pipeline import Mesh, Settings
from tests.gpu_pipeline import clipper
from tests.gpu_pipeline.expectations import (
    as_bytes,
    assert_regions,
    distances,
    grid_rings,
    made_by,
    shapes_of,
    windings,
)
from tests.gpu_pipeline.soups import slice_soups
from tests.shapes import box, circle, rectangle

pytestmark = pytest.mark.usefixtures("repeated_soups")

STEPS_PER_MM = 10_000
# The tolerance of arcs, and some rounding.
SLACK = 0.005 * STEPS_PER_MM + 2


def blob(random, points, roughness):
    angles = np.arange(points) * 2 * np.pi / points
    waves = sum(random.uniform(0, 0.6) * np.sin(k * angles + random.uniform(0, 6)) for k in (2, 3, 7))
    return circle(1, points) * (3 + waves + random.normal(0, roughness, points))[:, None]


def shapes():
    """Sharp and touching ones, smooth and rough ones with edges shorter than the offset, and specks."""
    random = np.random.default_rng(1)
    soups = random_soups(1, 36, ["lattice", "voxels", "pencil"])
    return [
        *([loop * 8 / np.max(np.concatenate(soup)) for loop in soup] for soup in soups),
        *(
            [blob(random, n, rough), blob(random, n, rough)[::-1] * 0.3]
            for n in (20, 90)
            for rough in (0, 0.03)
        ),
        *([circle(radius, sides)] for radius in (0.001, 0.29, 0.31) for sides in (3, 4, 24)),
    ]


@pytest.fixture
def stack(slicer, engine):
    return made_by(engine, slice_soups(slicer, shapes(), resolution=1 / STEPS_PER_MM, engine=engine))


@pytest.mark.parametrize("distance", [0.002, -0.002, 0.3, -0.3, 1.5, -1])
def test_an_offset_is_what_lies_within_the_distance(slicer, engine, stack, distance):
    result = made_by(engine, slicer.offset(stack, distance))
    random, radius = np.random.default_rng(2), distance * STEPS_PER_MM
    slack = min(SLACK, abs(radius) / 40 + 2)
    for before, after in zip(map(grid_rings, stack), map(grid_rings, result), strict=True):
        corners = np.concatenate([np.zeros((1, 2), int), *before, *after])
        points = (
            random.choice(corners, 90)
            + random.integers(-3, 4, (90, 2)) * np.repeat([1, 30, 3000], 30)[:, None]
        )
        outside_by = distances(before, points) * np.where(windings(before, points), -1, 1) - radius
        clear = np.abs(outside_by) > slack
        assert np.array_equal(windings(after, points)[clear], outside_by[clear] < 0)


@pytest.mark.parametrize("distance", [0.3, -0.3])
def test_offsets_against_pyclipper(slicer, engine, stack, distance):
    result = made_by(engine, slicer.offset(stack, distance))
    assert_regions(result)
    for before, after in zip(map(grid_rings, stack), map(grid_rings, result), strict=True):
        expected = clipper.offset(before, distance * STEPS_PER_MM)
        assert clipper.area_between(after, expected) <= SLACK * clipper.length(expected)


def test_closing_against_pyclipper(slicer, engine, stack):
    result = made_by(engine, slicer.closing(stack, 0.25))
    assert_regions(result)
    assert result.areas.sum() > stack.areas.sum() + 1
    for before, after in zip(map(grid_rings, stack), map(grid_rings, result), strict=True):
        # Where a gap is just as wide as the radius allows, the tolerance decides whether it closes.
        grown = [clipper.offset(before, 2500 + way * SLACK) for way in (-1, 1)]
        least, most = clipper.offset(grown[0], -2500 - SLACK), clipper.offset(grown[1], -2500 + SLACK)
        assert clipper.area(clipper.combined("difference", least, after)) <= 1
        assert clipper.area(clipper.combined("difference", after, most)) <= 1


@pytest.mark.parametrize("distance", [0.3, -0.3])
def test_bytes_do_not_depend_on_batches_or_integer_width(tuned, distance):
    slicers = tuned(), tuned(batch_segments=300), tuned(portable=False)
    stack = slice_soups(slicers[0], shapes(), resolution=1 / STEPS_PER_MM)
    assert len({as_bytes(made_by("gpu", slicer.offset(stack, distance))) for slicer in slicers}) == 1


@pytest.fixture
def region(slicer, engine):
    return lambda *rings: slicer.region(rings, Settings(engine=engine))


def test_a_square_grows_round_corners_and_shrinks_with_sharp_ones(slicer, engine, region):
    square = region(rectangle(0, 0, 10, 10))
    grown, shrunk = (made_by(engine, slicer.offset(square, distance))[0] for distance in (1, -1))
    assert 0 < 140 + math.pi - grown.area < 0.005 * 2 * math.pi
    assert (shrunk.area, len(shrunk.rings[0])) == (64, 4)
    assert shapes_of(slicer.offset(square, 0)) == shapes_of(slicer.closing(square, 0)) == shapes_of(square)


@pytest.mark.parametrize("distance", [-1, -1.0001, -1.2, -3, -1e12])
def test_a_shape_smaller_than_the_offset_vanishes(slicer, engine, region, distance):
    for ring in (rectangle(0, 0, 2, 2), rectangle(0, 0, 2, 30), circle(1, 3), circle(1, 12)):
        assert made_by(engine, slicer.offset(region(ring), distance))[0].rings == []


def test_a_hole_smaller_than_the_offset_fills(slicer, engine, region):
    plate = region(rectangle(0, 0, 20, 20), circle(1, 12, (5, 5))[::-1], circle(2, 12, (12, 12))[::-1])
    assert [made_by(engine, slicer.offset(plate, by))[0].holes for by in (0.9, 1.1, 2.5)] == [2, 1, 0]


@pytest.mark.parametrize(("radius", "tolerance"), [(5000, 0.005), (50_000, 0.05)])
def test_arcs_keep_their_tolerance_up_to_five_metres_and_a_millionth_beyond(
    slicer, engine, region, radius, tolerance
):
    grown = made_by(engine, slicer.offset(region(rectangle(0, 0, 1, 1)), radius))[0]
    assert grown.area == pytest.approx(math.pi * radius**2 + 4 * radius, abs=tolerance * grown.perimeter)


def test_settings_close_first_and_offset_then(slicer, engine):
    slit = Mesh.joined([box((0, 0, 0), (5, 4, 1)), box((5.1, 0, 0), (10, 4, 1))])

    def layer(**settings):
        return made_by(engine, slicer.slice(slit, Settings(engine=engine, layer_height=1, **settings)))[0]

    assert [layer(closing=radius).outers for radius in (0, 0.049, 0.051)] == [2, 2, 1]
    both = layer(closing=0.5, offset=-1)
    assert (both.outers, both.area) == (1, pytest.approx(16, abs=0.1))


def test_shrinking_does_not_part_bodies_that_share_a_face(slicer, engine):
    bodies = Mesh.joined([box((0, 0, 0), (20, 30, 12)), box((20, 5, 0), (40, 22, 12))])
    settings = Settings(engine=engine, layer_height=1.1, offset=-0.1)
    straight = slicer.slice(bodies, settings)
    for angle in (0.3, 0.7, 2):
        turned = made_by(
            engine, slicer.slice(bodies.transformed(rotation_matrix(angle, [0, 0, 1])), settings)
        )
        assert {(layer.outers, layer.holes) for layer in turned} == {(1, 0)}
        assert turned.areas == pytest.approx(straight.areas, abs=0.02)


def test_the_grid_leaves_room_to_grow(slicer, engine):
    stack = slicer.slice(
        box((0, 0, 0), (107_000, 10, 1)), Settings(engine=engine, layer_height=1, offset=500)
    )
    assert (made_by(engine, stack).resolution, stack[0].rings[0][:, 0].min()) == (0.001, -500)

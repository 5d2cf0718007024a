import math

import numpy as np
import pytest

from gpu_pipeline import Mesh, Settings
from tests.gpu_pipeline.exact import exact_rings
from tests.gpu_pipeline.expectations import made_by, shapes_of
from tests.gpu_pipeline.soups import pixels, slice_soups
from tests.shapes import box, circle, loft, prism, rectangle, turned


@pytest.fixture
def flagged(slicer, engine):
    def check(mesh, kind, layer_height=1, **limits):
        stack = slicer.slice(mesh, Settings(engine=engine, layer_height=layer_height))
        return made_by(engine, slicer.check(stack, kind, **limits))

    return check


def test_what_was_added_and_removed_against_pictures(slicer, engine):
    pictures = np.random.default_rng(1).random((12, 9, 9)) < 0.5
    stack = slice_soups(slicer, [pixels(picture, 10) for picture in pictures], engine=engine)
    below, above = pictures[:-1], pictures[1:]
    for kind, changes in {"added": above & ~below, "removed": below & ~above}.items():
        found = made_by(engine, slicer.check(stack, kind))
        assert shapes_of(found) == [[], *(exact_rings(pixels(change, 10)) for change in changes)], kind


def test_a_crumb_of_a_few_grid_steps_is_no_island(flagged):
    specks = [box((3, 0, 1), (3.0002, 0.0002, 2)), box((5, 0, 1), (5.002, 0.002, 2))]
    found = flagged(Mesh.joined([box((0, 0, 0), (1, 1, 2)), *specks]), "islands")
    assert found.ring_areas.tolist() == pytest.approx([0.002**2])


@pytest.mark.parametrize("angle", [0, 30, 45, 60, 80])
def test_an_overhang_is_what_lies_past_the_allowed_angle(flagged, angle):
    shelf = Mesh.joined([box((0, 0, 0), (2, 4, 1)), box((0, 0, 1), (5, 4, 3))])
    area = 4 * max(0, 3 - math.tan(math.radians(angle)))
    assert flagged(shelf, "overhangs", overhang_angle=angle).areas.tolist() == pytest.approx(
        [0, area, 0], abs=0.002
    )


@pytest.mark.parametrize("sides", [5, 16, 90])
@pytest.mark.parametrize(("slope", "is_flagged"), [(0, False), (44, False), (45, False), (47, True)])
def test_a_cone_is_flagged_only_when_it_is_flatter_than_allowed(flagged, sides, slope, is_flagged):
    base = turned(circle(1, sides), 11)
    cone = loft(3 * base, (3 + 2 * math.tan(math.radians(slope))) * base, 0, 2)
    assert (flagged(cone, "overhangs", 0.2).areas > 0).tolist() == [False] + [is_flagged] * 9


def test_the_allowed_reach_follows_uneven_layers(slicer, engine):
    ramp = loft(rectangle(0, 0, 1, 1), rectangle(0, 0, 21, 1), 0, 10)
    stack = slicer.slice(ramp, Settings(engine=engine, heights=[1, 2, 5, 5.5]))
    assert made_by(engine, slicer.check(stack, "overhangs")).areas.tolist() == pytest.approx(
        [0, 1, 3, 0.5], abs=0.001
    )


ELL = [(0, 0), (6, 0), (6, 2), (2, 2), (2, 6), (0, 6)]
STURDY = {
    "square": rectangle(0, 0, 5, 5),
    "ell": ELL,
    "triangle": circle(4, 3),
    "set square": [(0, 0), (6, 0), (0, 6)],
    "chamfered": [(0.05, 0), (5, 0), (5, 5), (0, 5), (0, 0.05)],
    "disc": circle(2, 100),
    "wall at the limit": rectangle(0, 0, 9, 0.4),
}


@pytest.mark.parametrize("name", STURDY)
def test_ordinary_corners_are_not_thin(flagged, name):
    turns = [prism(turned(STURDY[name], degrees), z, z + 1) for z, degrees in enumerate([0, 1, 17, 45, 73.3])]
    assert shapes_of(flagged(Mesh.joined(turns), "thin_walls", 0.37)) == [[]] * 14


def test_what_is_narrower_than_the_width_is_thin(flagged):
    blocks = [box((0, 0, 0), (5, 5, 1)), box((8, 0, 0), (13, 5, 1))]
    mesh = Mesh.joined(
        [*blocks, box((5, 2, 0), (8, 2.3, 1)), box((0, 7, 0), (4, 7.39, 1)), box((0, 9, 0), (4, 9.5, 1))]
    )
    for width, strips in [(0.2, []), (0.35, []), (None, [1.56]), (0.6, [1.56, 2])]:
        areas = sorted(flagged(mesh, "thin_walls", min_wall=width).ring_areas)
        if width != 0.2:
            # The blocks reach into both ends of the neck, by half the width at most.
            assert 0.3 * (3 - (width or 0.4)) - 0.01 <= areas.pop(0) <= 0.3 * 3
        assert areas == pytest.approx(strips)


def test_only_specks_far_smaller_than_a_wall_go_unreported(flagged):
    specks = Mesh.joined([box((0, 0, 0), (0.009, 0.009, 1)), box((1, 0, 0), (1.02, 0.02, 1))])
    assert flagged(specks, "thin_walls").ring_areas.tolist() == [0.0004]


def test_a_thin_tube_and_the_tip_of_a_needle_are_thin(slicer, engine):
    tube, needle = [circle(5, 60), circle(4.7, 60)[::-1]], [np.array([(0, 0), (20, 0.5), (0, 1)])]
    stack = slice_soups(slicer, [tube, needle], resolution=0.0001, engine=engine)
    found = made_by(engine, slicer.check(stack, "thin_walls"))
    assert shapes_of(found)[0] == shapes_of(stack)[0]
    assert (found[1].outers, found[1].area) == (1, pytest.approx(1.6, abs=0.15))


def test_the_setting_runs_every_check_and_leaves_the_layers_alone(slicer, engine):
    mesh = Mesh.joined([box((0, 0, 0), (4, 4, 2)), box((9, 0, 1), (9.2, 5, 2))])
    plain, checked = (
        slicer.slice(mesh, Settings(engine=engine, layer_height=1, check=on)) for on in (False, True)
    )
    areas = {kind: made_by(engine, found).areas.tolist() for kind, found in checked.checks.items()}
    assert areas == {
        "islands": [0, 1],
        "overhangs": [0, 1],
        "thin_walls": [0, 1],
        "added": [0, 1],
        "removed": [0, 0],
    }
    assert (plain.checks, shapes_of(plain)) == ({}, shapes_of(checked))


@pytest.mark.parametrize("kind", ["islands", "overhangs", "added", "removed"])
def test_a_single_layer_rests_on_the_bed(flagged, kind):
    assert shapes_of(flagged(box((0, 0, 0), (4, 4, 1)), kind)) == [[]]

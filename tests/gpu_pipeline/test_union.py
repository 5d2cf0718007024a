"""Seeded properties of the union. Each call takes many random cases as its layers."""

from functools import cache

import numpy as np
import pytest
from scipy.ndimage import label

from benchmarks.soups import KINDS, WIDEST, random_soups
from tests.gpu_pipeline import clipper
from tests.gpu_pipeline.exact import FILLS, Arrangement, canonical, edges_of, exact_rings
from tests.gpu_pipeline.expectations import (
    as_bytes,
    assert_regions,
    distances,
    grid_rings,
    made_by,
    shapes_of,
    windings,
)
from tests.gpu_pipeline.soups import pixels, slice_soups
from tests.shapes import circle, rectangle

pytestmark = pytest.mark.usefixtures("repeated_soups")

each_fill = pytest.mark.parametrize("fill", FILLS)
each_kind = pytest.mark.parametrize("kind", KINDS)


@cache
def arranged(kind):
    soups = random_soups(1, 100, [kind])
    return soups, [Arrangement(edges_of(soup)) for soup in soups]


@each_fill
@each_kind
def test_rings_are_those_of_the_exact_union_point_for_point(slicer, kind, fill):
    soups, arrangements = arranged(kind)
    stack = made_by("gpu", slice_soups(slicer, soups, fill=fill))
    assert stack.resolution == 1
    for soup, arrangement, rings in zip(soups, arrangements, shapes_of(stack), strict=True):
        assert rings == arrangement.settled(FILLS[fill])[0], soup


@each_fill
def test_the_region_is_pyclippers(slicer, fill):
    # pyclipper itself goes wrong on near ties.
    soups = random_soups(2, 600, [kind for kind in KINDS if kind != "near_ties"])
    for soup, layer in zip(soups, made_by("gpu", slice_soups(slicer, soups, fill=fill)), strict=True):
        assert clipper.area_between(grid_rings(layer), clipper.filled(soup, fill)) <= clipper.length(soup) / 2


@each_fill
def test_every_engine_makes_proper_regions(slicer, engine, fill):
    assert_regions(made_by(engine, slice_soups(slicer, random_soups(3, 350), engine=engine, fill=fill)))


@each_fill
def test_the_cpu_is_within_two_steps_times_the_length_of_the_cut(slicer, fill):
    soups = random_soups(4, 700)
    gpu, cpu = (made_by(name, slice_soups(slicer, soups, engine=name, fill=fill)) for name in ("gpu", "cpu"))
    for soup, on_gpu, on_cpu in zip(soups, gpu, cpu, strict=True):
        assert abs(on_gpu.area - on_cpu.area) <= 2 * clipper.length(soup)
        assert clipper.area_between(grid_rings(on_gpu), grid_rings(on_cpu)) <= 2 * clipper.length(soup)


@each_fill
def test_the_cpu_is_exact_where_nothing_is_rounded(slicer, fill):
    soups = random_soups(5, 400, ["voxels", "spread_lattice"])
    gpu, cpu = (made_by(name, slice_soups(slicer, soups, engine=name, fill=fill)) for name in ("gpu", "cpu"))
    assert shapes_of(cpu) == shapes_of(gpu)


@each_fill
def test_crowded_layers_are_filled_where_the_winding_number_says(slicer, engine, fill):
    """Small loops all over a wide layer, so that windings are carried through many rows and cells."""
    random = np.random.default_rng(6)
    soups = [
        [random.integers(0, 20, 2) * step + random.integers(0, 5, (4, 2)) * step for _ in range(60)]
        for step in (100, 1009, WIDEST // 24)
    ]
    stack = made_by(engine, slice_soups(slicer, soups, engine=engine, fill=fill))
    for soup, layer in zip(soups, stack, strict=True):
        points = random.integers(0, np.max(soup), (600, 2))
        points = points[distances(soup, points) > 4]
        expected = FILLS[fill](windings(soup, points))
        assert 20 < expected.sum() < len(points) - 20
        assert np.array_equal(windings(grid_rings(layer), points), expected)


@each_fill
@pytest.mark.parametrize("shift", [0, 1])
def test_sixty_lines_through_one_point(slicer, fill, shift):
    """With a shift, the point lies between grid points."""
    rim = np.rint(circle(1e8, 120)[:60]).astype(int)
    star = [np.array([a, shift - a, shift - b, b]) for a, b in rim.reshape(-1, 2, 2)]
    stack = made_by("gpu", slice_soups(slicer, [star], fill=fill))
    assert shapes_of(stack) == [exact_rings(star, FILLS[fill])]


def test_a_pile_of_voxels_has_the_area_and_the_pieces_of_its_picture(slicer, engine):

    pictures = np.random.default_rng(7).random((6, 24, 24)) < np.linspace(0.3, 0.9, 6)[:, None, None]
    soups = [pixels(picture) for picture in pictures]
    stack = made_by(engine, slice_soups(slicer, soups, engine=engine))
    assert_regions(stack)
    for picture, layer in zip(pictures, stack, strict=True):
        # Material connects across sides only, and so the space around it connects across corners too.
        spaces = label(~np.pad(picture, 1), np.ones((3, 3)))[1]
        assert (layer.area, layer.outers, layer.holes) == (picture.sum(), label(picture)[1], spaces - 1)


def test_closed_input_does_not_fall_back(slicer):
    made_by("gpu", slice_soups(slicer, random_soups(8, 5000), fill="evenodd"))


@each_fill
def test_bytes_do_not_depend_on_batches_integer_width_or_who_cuts(tuned, fill):
    soups = random_soups(9, 280)
    slicer = tuned()
    expected = as_bytes(made_by("gpu", slice_soups(slicer, soups, fill=fill)))
    assert as_bytes(made_by("hybrid", slice_soups(slicer, soups, fill=fill, engine="hybrid"))) == expected
    for other in (slicer, tuned(portable=False), tuned(batch_segments=900), tuned(device_bytes=2 << 20)):
        assert as_bytes(made_by("gpu", slice_soups(other, soups, fill=fill))) == expected


def test_bytes_are_the_same_with_one_layer_in_each_batch(tuned):
    soups = random_soups(10, 28)
    together, alone = (made_by("gpu", slice_soups(one, soups)) for one in (tuned(), tuned(batch_segments=1)))
    assert as_bytes(alone) == as_bytes(together)


def test_a_ring_of_many_points_comes_back_in_order(slicer, engine):
    ring = np.rint(circle(5e8, 20_000)).astype(int)
    stack = made_by(engine, slice_soups(slicer, [[ring]], engine=engine))
    assert shapes_of(stack) == [canonical([ring])]


def test_two_fine_parts_far_apart_stay_on_the_gpu(slicer):
    rings = [np.rint(circle(2e6, 1500, centre)).astype(int) for centre in ((0, 0), (1e9, 1e9), (1e9, 0))]
    assert shapes_of(made_by("gpu", slice_soups(slicer, [rings]))) == [canonical(rings)]


SQUARE = rectangle(0, 0, 4, 4)
NOTCH = [(2, 0), (1, 2), (3, 2)]
WEDGE = [(0, 2), (-2, 3), (-2, 1)]
TOUCHES = {
    "bodies that abut merge": ([SQUARE, rectangle(4, 0, 9, 4)], [rectangle(0, 0, 9, 4)]),
    "a slit stays": ([SQUARE, rectangle(5, 0, 9, 4)], [SQUARE, rectangle(5, 0, 9, 4)]),
    "corners touch": ([SQUARE, rectangle(4, 4, 6, 6)], [SQUARE, rectangle(4, 4, 6, 6)]),
    "a corner touches a side": ([SQUARE, WEDGE], [SQUARE, WEDGE]),
    "a hole touches its outer": (
        [SQUARE, NOTCH],
        [[(0, 0), (2, 0), (1, 2), (3, 2), (2, 0), (4, 0), (4, 4), (0, 4)]],
    ),
    "two holes touch": (
        [SQUARE, rectangle(1, 1, 2, 2)[::-1], rectangle(2, 2, 3, 3)[::-1]],
        [SQUARE, [(1, 1), (1, 2), (2, 2), (2, 3), (3, 3), (3, 2), (2, 2), (2, 1)]],
    ),
    "a body is repeated": ([SQUARE, SQUARE, SQUARE], [SQUARE]),
    "a body is cancelled": ([SQUARE, SQUARE[::-1]], []),
    "a loop has no width": ([[(0, 0), (3, 3), (9, 9)]], []),
}


@pytest.mark.parametrize("case", TOUCHES)
def test_what_touches(slicer, engine, case):
    soup, rings = TOUCHES[case]
    assert shapes_of(made_by(engine, slice_soups(slicer, [soup], engine=engine))) == [canonical(rings)]


def test_the_perimeter_is_that_of_all_rings(slicer):
    stack = made_by("gpu", slice_soups(slicer, random_soups(11, 40, ["lattice"]), resolution=0.01))
    assert {0, 1, 2} <= {len(layer.rings) for layer in stack}
    assert [layer.perimeter for layer in stack] == pytest.approx(
        [clipper.length(layer.rings) for layer in stack]
    )


def test_results_larger_than_their_input_survive_many_batches(tuned):
    """The points outgrow the room that was set aside while earlier batches' are still on their way."""
    bars = [rectangle(0, 2 * n, 20, 2 * n + 1) for n in range(10)]
    grating = bars + [bar[::-1, ::-1] for bar in bars]
    soups = [np.add(grating, shift) for shift in range(12)]
    stack = made_by("gpu", slice_soups(tuned(batch_segments=200), soups))
    assert len(stack.points) > 2 * stack.counts["segments"]
    rings = exact_rings(grating)
    assert shapes_of(stack) == [canonical(np.add(ring, shift) for ring in rings) for shift in range(12)]

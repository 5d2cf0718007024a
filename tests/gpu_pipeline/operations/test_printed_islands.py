"""Islands with a printer's pixel."""

from collections import Counter

import numpy as np
import pytest
import shapely
from shapely import Point, box, union_all
from shapely.affinity import rotate

from app.problems import list_problems
from benchmarks.soups import soup_mesh
from gpu_pipeline import Assembly, Mesh, Settings
from tests import shapes
from tests.gpu_pipeline.expectations import made_by

PIXEL, HEIGHT = 0.035, 0.05
STEP = 1.25 * PIXEL
BASE, SLAB, POST = box(-3, -3, 3, 3), box(-2, -2, 2, 2), box(-0.5, -0.5, 0.5, 0.5)


def square(pixels):
    return Point(0, 0).buffer(pixels * PIXEL / 2, cap_style="square")


def strip(pixels, x=0.0):
    return box(x, -1, x + pixels * PIXEL, 1)


def pad_on_neck(pixels):
    return union_all([POST, box(0, 0, 1, pixels * PIXEL), box(1, -0.5, 2, 0.5)])


def sliced(slicer, engine, layers, **settings):
    parts = [shapely.get_parts(shapely.orient_polygons(layer)) for layer in layers]
    soups = [[np.array(ring.coords[:-1]) for ring in shapely.get_rings(one)] for one in parts]
    mesh = soup_mesh(soups).transformed(np.diag([1, 1, HEIGHT, 1]))
    heights = (np.arange(len(layers)) + 0.25) * HEIGHT
    return slicer.slice(mesh, Settings(heights=heights, engine=engine, **settings))


def islands_of(slicer, engine, stack, pixel=PIXEL):
    """The layer and the area of each."""
    flagged = made_by(engine, slicer.check(stack, "islands", pixel=pixel))
    found = [(layer.index, polygon.area) for layer in flagged for polygon in layer.polygons]
    places = slicer.places(stack, "islands", flagged)
    assert np.allclose(sorted(zip(places.firsts, places.areas, strict=True)), sorted(found))
    return found


def assert_islands(found, expected, within=0.003):
    assert [layer for layer, _ in found] == [layer for layer, _ in expected]
    assert [area for _, area in found] == pytest.approx([area for _, area in expected], abs=within)


# The layers, and the layer and area of each island.
CASES = {
    "slab on a tip of one pixel": ([BASE, square(1), square(1), SLAB, SLAB], [(3, 16)]),
    "slab on a tip just under two pixels": ([BASE, square(1.9), SLAB], [(2, 16)]),
    "slab on a tip of two pixels": ([BASE, square(2), SLAB], []),
    "slab on a support's tip": ([BASE, Point(0, 0).buffer(0.15), SLAB], []),
    "slab on a long thin fin": ([BASE, strip(1.5), SLAB], [(2, 16)]),
    "slab on the very edge of another": ([box(-3, -2, -1.95, 2), SLAB], [(1, 16)]),
    "frame on a tip": ([BASE, strip(1, 1), SLAB - POST], [(2, 15)]),
    "pad on a thin neck": ([POST, pad_on_neck(1), pad_on_neck(1)], [(1, 1 + 0.5 * PIXEL)]),
    "pad on a neck of two pixels": ([POST, pad_on_neck(2)], []),
    "pad on a thin neck and a post": ([POST | box(1.2, 0, 1.5, 0.3), pad_on_neck(1)], []),
    "floating speck": ([POST, POST | strip(1.9, 1)], []),
    "floating strip of three pixels": ([POST, POST | strip(3, 1)], [(1, 6 * PIXEL)]),
    "floating dumbbell": ([box(4, 4, 5, 5), pad_on_neck(1)], [(1, 2 + 0.5 * PIXEL)]),
    "thin fin": ([BASE, *[strip(1)] * 5], []),
    "cone with its tip up": ([square(pixels) for pixels in np.arange(6, 0, -0.7)], []),
    "needle with its tip down": (
        [BASE - POST, *(square(pixels) for pixels in np.arange(0.15, 4, 0.1))],
        [(20, (2.05 * PIXEL) ** 2)],
    ),
    "nothing but a dim first layer on the plate": ([square(1), SLAB, SLAB], [(1, 16)]),
    "leaning wall": ([BASE, *(strip(4, HEIGHT * step) for step in range(20))], []),
    "leaning wall that barely overlaps": (
        [BASE, *(strip(3, HEIGHT * step) for step in range(30))],
        [(2, 6 * PIXEL)],
    ),
    "flat sheet that barely overlaps": (
        [BASE, *(strip(10, 9 * PIXEL * step) for step in range(6))],
        [(2, 20 * PIXEL)],
    ),
    "slab that grazes a small island": (
        [POST, strip(3, 1), box(1 + 2 * PIXEL, -2, 5 + 2 * PIXEL, 2)],
        [(1, 6 * PIXEL), (2, 16)],
    ),
    "slabs on tips, one above the other": ([BASE, *[square(1), SLAB] * 2], [(2, 16), (4, 16)]),
    "slabs on one fin": (
        [BASE, strip(1), strip(1) | box(-1, 0.5, 1, 1), strip(1), strip(1) | box(-1, -1, 1, -0.5)],
        [(2, 1 + 1.5 * PIXEL), (4, 1 + 1.5 * PIXEL)],
    ),
}


@pytest.mark.parametrize("degrees", [0, 31])
@pytest.mark.parametrize("case", CASES)
def test_what_is_an_island_on_the_screen(slicer, case, degrees):
    layers, expected = CASES[case]
    stack = sliced(slicer, "cpu", [rotate(layer, degrees, (0, 0)) for layer in layers])
    assert_islands(islands_of(slicer, "cpu", stack), expected)


def test_every_engine_finds_the_same(slicer, engine):
    """The cases in one stack, each on a floor of its own."""
    layers, expected = [], []
    for own, islands in CASES.values():
        layers += [box(-6, -6, 6, 6)]
        expected += [(len(layers) + layer, area) for layer, area in islands]
        layers += own
    floors = [index for index, layer in enumerate(layers) if layer.area == 144]
    found = islands_of(slicer, engine, sliced(slicer, engine, layers))
    assert_islands([one for one in found if one[0] not in floors], expected)


def test_a_fin_that_bulges_past_two_pixels_here_and_there_is_one_finding(slicer):
    random = np.random.default_rng(3)
    bulges = ([Point(0.025, y).buffer(1.2 * PIXEL) for y in random.uniform(-1, 1, 3)] for _ in range(60))
    layers = [BASE, strip(1.5), *(union_all([strip(1.5), *own]) for own in bulges)]
    assert [layer for layer, _ in islands_of(slicer, "cpu", sliced(slicer, "cpu", layers))] == [2]


def test_bodies_that_share_a_face_hold_each_other(slicer, engine):
    halves = box(-2, -2, 1, 2) | box(1.0003, -2, 2, 2)
    split_tip = box(-0.05, -0.05, 0, 0.05) | box(0.0003, -0.05, 0.05, 0.05)
    stack = sliced(slicer, engine, [POST, halves, split_tip, SLAB, square(1), halves])
    assert_islands(islands_of(slicer, engine, stack), [(5, 16)])


@pytest.mark.parametrize("resolution", [0.002, 0.005])
def test_on_a_coarse_grid(slicer, engine, resolution):
    stack = sliced(slicer, engine, [BASE, square(0.6), SLAB, square(4), SLAB], resolution=resolution)
    assert_islands(islands_of(slicer, engine, stack), [(2, 16)])


def test_without_a_pixel_or_with_a_finer_one_the_tip_holds(slicer):
    stack = sliced(slicer, "cpu", [BASE, square(1), SLAB])
    assert islands_of(slicer, "cpu", stack, None) == islands_of(slicer, "cpu", stack, PIXEL / 3) == []


def random_layer(random):
    """Pads and bars on a lattice of 1.25 pixels, so that no neck or overlap is within 5 % of two."""
    corners, sizes = random.integers(0, 60, (26, 2)), random.choice([1, 1, 3, 5, 8, 14, 30], (26, 2))
    sizes[:, 1] = np.minimum(sizes[:, 1], 100 // sizes[:, 0])
    return shapely.transform(union_all(shapely.box(*corners.T, *(corners + sizes).T)), lambda xy: xy * STEP)


def test_seeded_pads_and_necks_against_shapely(slicer, engine):
    random, layers = np.random.default_rng(5), []
    for degrees in random.uniform(0, 90, 20):
        layers += [box(-6, -6, 6, 6), *(rotate(random_layer(random), degrees, (0, 0)) for _ in range(2))]
    stack = sliced(slicer, engine, layers)
    flagged, verdicts = made_by(engine, slicer.check(stack, "islands", pixel=PIXEL)), Counter()
    for index in range(2, len(layers), 3):
        overlap = (layers[index] & layers[index - 1]).buffer(-PIXEL)
        marked, cores = shapely.geometry.shape(flagged[index]), layers[index].buffer(-PIXEL)
        for core in shapely.get_parts(cores):
            verdicts[not core.intersects(overlap), marked.intersects(core)] += 1
        assert shapely.intersects(shapely.get_parts(marked), cores).all()
        assert (marked - layers[index].buffer(0.001)).is_empty
    assert set(verdicts) == {(True, True), (False, False)}, verdicts


@pytest.mark.parametrize("printer", [{"resin": True}, {"pixel": PIXEL}, {}], ids=str)
@pytest.mark.parametrize("below", ["negative", "loose triangle"])
def test_a_resin_print_starts_at_its_first_material(slicer, engine, printer, below):
    body = Mesh.joined([shapes.box((0, 0, 2), (4, 4, 4)), shapes.box((6, 0, 3), (8, 1, 4))])
    if below == "negative":
        foot = shapes.box((1, 1, 0), (2, 2, 1))
        model = Assembly([body, foot], [shapes.box((0, 0, -1), (3, 3, 1.5))])
    else:
        model = Mesh.joined([body, Mesh([(0, 0, 0), (1, 0, 0), (0, 0, 1.9)], [(0, 1, 2)])])
    stack = slicer.slice(model, Settings(layer_height=0.5, check=True, engine=engine, **printer))
    assert (stack.engine, stack.areas[:5].tolist()) == (engine, [0, 0, 0, 0, 16])
    found = [one for one in list_problems(slicer, stack) if one["kind"] in ("island", "overhang")]
    expected = [(6, 2)] if printer else [(4, 16), (6, 2)]
    assert [(one["first"], one["amount"]) for one in found] == expected * 2
    assert (4 in stack.checks["islands"].fallbacks) == (not printer and below == "loose triangle")

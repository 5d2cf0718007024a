"""Open contours, under every engine."""

import numpy as np
import pytest

from benchmarks.soups import random_soups, soup_mesh
from gpu_pipeline import Mesh, Settings
from gpu_pipeline.model.settings import ENGINES
from tests.gpu_pipeline.exact import canonical
from tests.gpu_pipeline.expectations import as_bytes, assert_regions, shapes_of
from tests.gpu_pipeline.soups import soup_settings
from tests.shapes import circle, rectangle, sheet

SQUARE = [(0, 0), (10, 0), (10, 10), (0, 10), (0, 0)]


@pytest.fixture
def mended(slicer, engine):
    """The one layer of upright sheets along the given paths."""

    def mend(*paths, **settings):
        mesh = Mesh.joined([sheet(path, 0, 1) for path in paths])
        stack = slicer.slice(mesh, Settings(layer_height=1, engine=engine, **settings))
        assert (stack.engine, stack[0].source, stack[0].fallback.kind) == (engine, "cpu", "open")
        assert_regions(stack)
        return stack[0]

    return mend


def gaps(layer):
    return sorted(sorted(map(tuple, bridge)) for bridge in layer.fallback.bridges.tolist())


def test_a_gap_is_bridged_and_shown(mended):
    layer = mended([(6, 0), *SQUARE[1:], (3, 0)])
    assert (layer.area, len(layer.rings[0]), gaps(layer)) == (100, 4, [[(3, 0), (6, 0)]])
    assert (layer.fallback.places.tolist(), layer.fallback.open_chains) == ([[3, 0], [6, 0]], ())
    assert sorted(layer.fallback.mesh_edges.tolist()) == [[[3, 0, 0], [3, 0, 1]], [[6, 0, 0], [6, 0, 1]]]


@pytest.mark.parametrize(("max_gap", "area"), [(0, 0), (0.2999, 0), (0.3, 100), (1e300, 100)])
def test_gaps_up_to_the_widest_are_bridged(mended, max_gap, area):
    layer = mended([(3.3, 0), *SQUARE[1:], (3, 0)], max_gap=max_gap)
    assert (layer.area, len(layer.fallback.open_chains)) == (area, 0 if area else 1)


def test_what_stays_open_is_a_polyline_and_costs_no_closed_ring(mended):
    path = [(20, 0), (50, 0), (50, 30), (20, 30)]
    layer = mended(SQUARE, path)
    (chain,) = layer.fallback.open_chains
    assert (layer.area, gaps(layer), "stays open" in layer.reason) == (100, [], True)
    assert chain[::2].tolist() == [list(point) for point in path]


def test_nearest_ends_are_joined_first(mended):
    """Each half could close on itself, across a wider gap."""
    layer = mended([(4, 5), (0, 5), (0, 0), (4, 0)], [(5, 0), (9, 0), (9, 5), (5, 5)])
    assert (layer.area, gaps(layer)) == (45, [[(4, 0), (5, 0)], [(4, 5), (5, 5)]])


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("order", [1, -1])
def test_a_short_chain_that_runs_backwards_is_turned_and_a_cavity_stays_one(mended, way, order):
    around = [(-5, -5), (15, -5), (15, 15), (-5, 15), (-5, -5)]
    layer = mended(*[SQUARE[1:][::way], SQUARE[:2][::-way]][::order], around, max_gap=0)
    assert (layer.area, "wrong way" in layer.reason) == (400 if way == 1 else 300, True)


@pytest.mark.parametrize(
    "stray",
    [[(10, 10), (13, 14)], [(13, 14), (10, 10)], [(0, 0), (10, 10)], [(0, 0), (10, 0)], [(-3, 5), (4, 5)]],
    ids=["fin", "fin inwards", "wall across", "doubled wall", "sheet through"],
)
def test_a_stray_sheet_does_not_change_a_closed_ring(mended, stray):
    layer = mended(SQUARE, stray)
    assert canonical(layer.rings) == canonical([rectangle(0, 0, 10, 10)])


def test_a_bridged_ring_unites_with_the_others(mended):
    assert mended(SQUARE[:-1], np.add(SQUARE, 5)).area == 175


def test_hundreds_of_cracks(mended):
    corners = circle(50, 400)
    along = np.roll(corners, -1, axis=0) - corners
    layer = mended(*np.stack([corners, corners + 0.9 * along], axis=1))
    assert (len(layer.fallback.bridges), layer.outers, layer.holes) == (400, 1, 0)
    assert layer.area == pytest.approx(200 * 50**2 * np.sin(2 * np.pi / 400), abs=0.05)


def test_random_layers_that_each_lack_one_wall_are_made_whole(slicer, engine):
    soups = [
        [np.array([(0, 0), (1 << 29, 0), (1 << 28, 1 << 29)]), *soup] if number % 3 else soup
        for number, soup in enumerate(random_soups(1, 30, ["thirty_bits"]))
    ]
    whole = soup_mesh(soups)
    corners = whole.vertices[whole.faces]
    mesh = Mesh(whole.vertices, whole.faces[corners[:, :, 1].any(axis=1)])
    stack = slicer.slice(mesh, soup_settings(soups, engine=engine, max_gap=2**30))
    assert list(stack.fallbacks) == [number for number in range(30) if number % 3]
    expected = slicer.slice(whole, soup_settings(soups, engine=engine))
    assert shapes_of(stack) == shapes_of(expected)


@pytest.mark.parametrize("max_gap", [0, 3, 1e12])
def test_randomly_torn_and_flipped_meshes_give_proper_regions(slicer, max_gap):
    soups, random = random_soups(2, 70), np.random.default_rng(2)
    whole = soup_mesh(soups)
    faces = np.where(random.random((len(whole.faces), 1)) < 0.05, whole.faces[:, ::-1], whole.faces)
    mesh = Mesh(whole.vertices, faces[random.random(len(faces)) > 0.1])
    gpu, hybrid, cpu = (
        slicer.slice(mesh, soup_settings(soups, engine=engine, max_gap=max_gap)) for engine in ENGINES
    )
    assert (gpu.engine, hybrid.engine, as_bytes(gpu)) == ("gpu", "hybrid", as_bytes(hybrid))
    assert 0 < len(gpu.fallbacks) < len(soups)
    assert [layer.reason for layer in gpu] == [layer.reason for layer in cpu]
    assert_regions(gpu)
    assert_regions(cpu)

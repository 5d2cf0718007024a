"""The check for unsupported material."""

import math

import numpy as np
import pytest
import shapely
from scipy import ndimage

from gpu_pipeline import Mesh, Settings
from gpu_pipeline.batching import device_reach
from gpu_pipeline.geometry.struts import strut_triangles
from gpu_pipeline.operations import reach
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages import reach as stage
from tests.gpu_pipeline.expectations import made_by, shapes_of
from tests.shapes import box, circle, loft, prism, rectangle, turned

SHELF = Mesh.joined([box((0, 0, 0), (2, 5, 1)), box((0, 0, 1), (8, 5, 1.5))])


@pytest.fixture(autouse=True)
def kernels_on_any_adapter(monkeypatch):
    monkeypatch.setattr(reach, "_MOST_SOFTWARE_WORDS", 1 << 30)


@pytest.fixture
def flagged(slicer):
    def check(*meshes, layer_height=0.1, engine="cpu"):
        stack = slicer.slice(Mesh.joined(meshes), Settings(engine=engine, layer_height=layer_height))
        return slicer.check(stack, "unsupported")

    return check


def struts(*points):
    """Each point is x, y, z and a radius."""
    return Mesh(*strut_triangles(np.stack([points[:-1], points[1:]], axis=1).astype(float)))


def stages_of(stack):
    return {timing.stage for timing in stack.timings}


def random_steps(seed):
    """Slabs and wedges, each of which overlaps the last, with some posts among them."""
    random, parts, middle, bottom = np.random.default_rng(seed), [], np.zeros(2), 0
    for number in range(4):
        sides, top = random.uniform(1.5, 2.5 + 2 * number, 2), bottom + random.choice([0.2, 0.4, 0.6])
        outline = turned(rectangle(*-sides, *sides), random.uniform(0, 90))
        parts.append(loft(outline + middle, outline * random.uniform(1, 1.3) + middle, bottom, top))
        parts.append(prism(circle(0.45, 12, random.uniform(-5, 5, 2)), 0, top))
        middle, bottom = middle + random.uniform(-1, 1, 2), top
    return Mesh.joined(parts)


def test_a_shelf_is_flagged_beyond_the_reach(flagged, engine):
    found = made_by(engine, flagged(SHELF, engine=engine))
    assert ("reach" in stages_of(found)) == (engine != "cpu")
    assert np.flatnonzero(found.areas).tolist() == [10]
    (ring,) = found[10].rings
    assert [*ring.min(axis=0), *ring.max(axis=0)] == pytest.approx([4.95, 0, 8, 5])


@pytest.mark.parametrize("degrees", [0, 10, 22.5, 45, 67])
@pytest.mark.parametrize(("length", "is_flagged"), [(2.85, False), (3.35, True)])
def test_the_reach_is_the_same_in_every_direction(flagged, degrees, length, is_flagged):
    wall, shelf = (turned(rectangle(0, 0, 2 + out, 9), degrees) for out in (0, length))
    assert flagged(prism(wall, 0, 0.3), prism(shelf, 0.3, 0.5)).areas.any() == is_flagged


def test_the_weakest_supports_of_any_part_set_the_reach(slicer):
    other, settings = box((20, 0, 0), (22, 2, 1)), Settings(engine="cpu", layer_height=0.1, elevation=0)
    for strengths, expected in [(("heavy", "medium"), 2), (("heavy", "none"), 3), (("heavy", "heavy"), 1.5)]:
        groups = [(one, {"supports": name}) for one, name in zip((SHELF, other), strengths, strict=True)]
        stack = slicer.slice_groups(groups, settings)
        assert stack.reach == expected
        bare = slicer.check(stack.part_layers, "unsupported")
        assert bare.areas.sum() == pytest.approx(5 * (6 - expected), abs=0.8)


@pytest.mark.parametrize("layer_height", [0.03, 0.05, 0.1, 0.2])
def test_struts_at_45_degrees_and_their_tips_are_firm(flagged, layer_height):
    parts = []
    for number, angle in enumerate([0, math.pi / 4, *np.random.default_rng(1).uniform(0, 7, 6)]):
        foot, way = np.array([13.03 * number, 0]), np.array([math.cos(angle), math.sin(angle)])
        end = foot + 7 * way
        parts.append(struts((*foot, 0, 0.3), (*foot + 5 * way, 5, 0.3), (*end, 7, 0.11)))
        parts.append(prism(circle(2.7, 32, end), 6.9, 7.3))
    assert not flagged(*parts, layer_height=layer_height).areas.any()


@pytest.mark.parametrize("radius", [0.4, 2])
def test_a_rod_at_60_degrees_is_one_problem(slicer, radius):
    rod = struts((0, 0, 0, radius), (12, 9, 15 / math.sqrt(3), radius))
    stack = slicer.slice(rod, Settings(engine="cpu", layer_height=0.05))
    places = slicer.places(stack, "unsupported", slicer.check(stack, "unsupported"))
    assert (len(places), places.lasts[0]) == (1, len(stack) - 1)
    assert places.firsts[0] <= 3 / (math.sqrt(3) - 1) / 0.05 + 2


def test_a_pillar_on_a_thin_shelf_that_is_held_is_firm(flagged):
    shelf = box((0, 0, 0), (2, 3, 1)), box((0, 0, 1), (4.7, 3, 1.2))
    pillar = struts((4.2, 1.5, 1.1, 0.4), (4.2, 1.5, 5.1, 0.4))
    assert not flagged(*shelf, pillar, prism(circle(3, 32, (4.2, 1.5)), 5, 5.2)).areas.any()


@pytest.mark.parametrize("degrees", [0, 30, 45])
def test_walls_and_gaps_of_a_fifth_of_a_millimetre_count(flagged, degrees):
    def slab(left, front, right, back, bottom):
        return prism(turned(rectangle(left, front, right, back), degrees), bottom, 1)

    post = slab(0, 0, 2, 2, 0)
    assert not flagged(post, slab(1, 1, 4.6, 1.2, 0.5)).areas.any()
    assert flagged(post, slab(1, 1, 7, 1.2, 0.5)).areas.sum() == pytest.approx(0.4, abs=0.07)
    beside = flagged(post, slab(1, 0, 7, 2, 0.5), slab(7.2, 0, 9, 2, 0))
    assert beside.areas.sum() == pytest.approx(4, abs=0.5)


def test_a_tip_holds_nothing_before_it_touches(flagged):
    assert flagged(SHELF, prism(circle(0.2, 12, (8.23, 2.5)), 0, 1.5)).areas.sum() > 15


def test_sharp_edges_and_small_islands_are_not_flagged(flagged):
    blade = turned(np.array([(0, -0.3), (9, 0), (0, 0.3)]), 31)
    assert not flagged(loft(blade, blade + 0.7, 0, 3)).areas.any()
    drop = struts((5, 0, 1, 0.01), (5, 0, 1.5, 0.9), (5, 0, 2, 0.9))
    assert not flagged(box((0, 0, 0), (2, 2, 2)), drop, box((0, 5, 1), (0.3, 5.3, 2))).areas.any()
    assert flagged(box((0, 0, 0), (2, 2, 2)), box((5, 0, 1), (9, 4, 2))).areas.sum() == pytest.approx(16)


def test_the_first_layer_with_material_is_on_the_plate(slicer):
    stack = slicer.slice(box((0, 0, 1), (9, 9, 2)), Settings(engine="cpu", bed=0))
    assert not stack.areas[0] and not slicer.check(stack, "unsupported").areas.any()


def covered(layer, x, y):
    found = np.zeros(x.shape, bool)
    for ring in layer.rings:
        found ^= shapely.contains_xy(shapely.Polygon(ring), x, y)
    return found


@pytest.mark.parametrize("seed", range(3))
def test_against_true_distances_on_fine_masks(slicer, seed):
    pixel, stack = 0.05, slicer.slice(random_steps(seed), Settings(engine="cpu", layer_height=0.2))
    found = slicer.check(stack, "unsupported")
    x, y = np.meshgrid(*[np.arange(-14.013, 14, pixel)] * 2)
    firm = below = covered(stack[0], x, y)
    far = 0
    for layer in list(stack)[1:]:
        solid, flagged = covered(layer, x, y), covered(found[layer.index], x, y)
        pieces, distances, grown = ndimage.label(solid)[0], np.full(x.shape, np.inf), np.zeros_like(firm)
        for number in np.unique(pieces[firm & solid]):
            own = pieces == number
            distances[own] = ndimage.distance_transform_edt(~(firm & own))[own] * pixel - 0.2
            grown |= own & (distances < 1e-6)
        new = solid & ~below
        assert (flagged & ~new).sum() < 3 and distances[flagged].min(initial=3) > 2.6
        # The very corners of an outline can lie between the cells.
        missed = new & (distances > 3.35) & ~flagged
        assert not ndimage.binary_erosion(missed).any() and missed.sum() <= 0.03 * flagged.sum() + 10
        firm, below, far = grown, solid, far + flagged.sum()
    assert far > 1000


@pytest.mark.parametrize(("layer_height", "segments"), [(0.04, None), (0.1, 1000), (0.35, 300)])
def test_the_kernels_agree_with_the_cpu_in_batches_of_any_size(tuned, monkeypatch, layer_height, segments):
    monkeypatch.setattr(device_reach, "_LEAST_ROOM", 1)
    monkeypatch.setattr(reach, "_CPU_BATCH_POINTS", 300)
    post = struts((1, 1, 0, 0.2), (1, 1, 2.5, 0.25), (1, 1, 6.5, 1), (-6, 3, 7.5, 1))
    with tuned(batch_segments=segments) as slicer:
        mesh = Mesh.joined([random_steps(7), post])
        stack = slicer.slice(mesh, Settings(layer_height=layer_height))
        found = made_by("gpu", slicer.check(stack, "unsupported"))
        monkeypatch.setattr(reach, "_MOST_SOFTWARE_WORDS", 0)
        monkeypatch.setattr(reach.Call, "has_real_gpu", False)
        twin = slicer.check(stack, "unsupported")
    assert stages_of(found) & {"reach", "cpu reach", "fallback"} == {"reach"}
    assert "reach" not in stages_of(twin) and twin.areas.sum() > 10
    assert shapes_of(found) == shapes_of(twin)


def test_a_sweep_that_is_cut_short_is_redone_on_the_cpu(flagged, monkeypatch):
    run = Recording.run

    def without_sweep(self, name, *kernels):
        run(self, name, *(one for one in kernels if one is not stage.SWEEP))

    monkeypatch.setattr(Recording, "run", without_sweep)
    found = flagged(SHELF, engine="gpu")
    assert "fallback" in stages_of(found) and found.areas.sum() == pytest.approx(15.25)

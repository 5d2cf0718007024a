"""The check for overloaded bodies."""

import math

import numpy as np
import pytest
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components, maximum_flow

from gpu_pipeline import Mesh, Settings
from gpu_pipeline.batching.call import Call
from gpu_pipeline.geometry import flows
from gpu_pipeline.geometry.struts import strut_triangles
from tests.gpu_pipeline.expectations import made_by
from tests.shapes import box, circle, loft


@pytest.fixture
def loads(slicer):
    def find(*meshes, layer_height=0.5, engine="cpu", **settings):
        settings = Settings(engine=engine, layer_height=layer_height, **settings)
        stack = slicer.slice(Mesh.joined(meshes), settings)
        return slicer.places(stack, "overloaded", made_by(engine, slicer.check(stack, "overloaded")))

    return find


def post(x, y, area, bottom, top):
    half = math.sqrt(area) / 2
    return box((x - half, y - half, bottom), (x + half, y + half, top))


def strut(lower, upper):
    return Mesh(*strut_triangles(np.array([[lower, upper]], float)))


@pytest.mark.parametrize("has_real_gpu", [False, True])
def test_a_waist_has_the_heavy_layer_s_area_and_the_cut_s_place(loads, engine, monkeypatch, has_real_gpu):
    monkeypatch.setattr(Call, "has_real_gpu", has_real_gpu)
    foot, waist = post(0, 0, 100, 0, 1), post(2, 1, 1, 1, 3)
    found = loads(foot, waist, post(0, 0, 120, 3, 4), post(0, 0, 153, 4, 5), engine=engine)
    assert found.areas == pytest.approx([153], abs=0.01)
    assert found.points[0] == pytest.approx([2, 1, 1.25])
    assert (found.firsts[0], found.worsts[0], found.lasts[0]) == (2, 2, 8)
    assert not len(loads(foot, waist, post(0, 0, 147, 3, 5), engine=engine))


def test_a_cone_on_its_point_hangs_by_the_first_layer_with_material(loads):
    found = loads(loft(circle(0.05), circle(8.05), 2, 10), bed=0)
    assert found.points.tolist() == [[0, 0, 2.25]]
    assert found.areas == pytest.approx([math.pi * 7.8**2], rel=0.01)


def test_a_point_with_a_tip_sunk_in_it_hangs_by_the_tip(loads):
    cone = loft(circle(0.01), circle(2.2), 2, 4)
    assert not len(loads(cone, strut((0, 0, 0, 0.5), (0, 0, 2.4, 0.18)), layer_height=0.05))
    assert len(loads(cone, strut((0, 0, 0, 0.5), (0, 0, 2.4, 0.05)), layer_height=0.05)) == 1


def test_all_tips_count_together_but_only_once_they_touch(loads):
    tips = [post(x, 0, 0.25, 0, 2) for x in (-3, 0, 3)]
    assert not len(loads(*tips, post(0, 0, 110, 2, 3)))
    late = post(4, 4, 4, 0, 3), post(0, 0, 115, 2.5, 4)
    assert loads(*tips, post(0, 0, 115, 2, 2.5), *late[1:]).areas == pytest.approx([115], abs=0.01)
    assert len(loads(*tips, box((-20, -1.5, 2), (20, 1.5, 2.5)), *late)) == 1


def test_a_trunk_counts_once_however_it_branches_and_is_braced(loads):
    trunk = post(0, 0, 1, 0, 2), post(0, 0, 49, 2, 3)
    pillars = [post(x, 0, 0.81, 3, 12) for x in (-2, 2)]
    braces = [strut((x, 0, z, 0.4), (-x, 0, z + 4, 0.4)) for x, z in ((-2, 3.2), (2, 7.5))]
    found = loads(*trunk, *pillars, *braces, post(0, 0, 160, 12, 13), layer_height=0.1)
    assert found.points.tolist() == [[0, 0, 0.05]]
    assert not len(loads(*trunk, *pillars, *braces, post(0, 0, 140, 12, 13), layer_height=0.1))


def test_a_starved_body_that_is_merged_keeps_its_amount(loads, monkeypatch):
    monkeypatch.setattr(flows, "_MOST_APART", 1)
    tiers = [post(0, 0, 0.25, 0, 1)]
    for level, area in enumerate([40, 90, 60]):
        tiers += [post(0, 0, area, 2 * level + 1, 2 * level + 2)]
        tiers += [post(x, 0, 0.5, 2 * level + 2, 2 * level + 3) for x in (-2, 2)]
    found = loads(*tiers)
    assert (found.areas.round(2).tolist(), found.worsts[0], found.lasts[0]) == ([90], 0, 6)


def test_the_limbs_of_a_body_share_its_cut_and_bodies_on_a_raft_do_not(loads):
    limbs = post(-6, 0, 80, 3, 4), post(6, 0, 80, 3, 4)
    assert loads(post(0, 0, 1, 0, 2), box((-5, -1, 2), (5, 1, 3)), *limbs).areas == pytest.approx(
        [160], abs=0.01
    )
    stems = post(-6, 0, 0.25, 1, 3), post(6, 0, 4, 1, 3)
    found = loads(post(0, 0, 400, 0, 1), *stems, *limbs)
    assert (found.areas.round().tolist(), found.points[0, 0]) == ([80], -6)


def test_what_floats_or_only_touches_is_left_to_the_islands(loads):
    assert not len(loads(post(0, 0, 1, 0, 1), post(0, 0, 0.25, 2, 3), post(0, 0, 400, 3, 4)))
    assert not len(loads(box((0, 0, 0), (1, 1, 1)), box((1, 0, 1), (30, 30, 2))))


def overloaded_layers(stack):
    """By a maximum flow for each layer, through all the pieces up to it."""
    pieces, links, found = [], [], []
    for layer in stack:
        first = len(pieces)
        pieces += [(layer.index, shapely.Polygon(one.outer, one.holes)) for one in layer.polygons]
        own = range(first, len(pieces))
        for upper in own:
            shape = pieces[upper][1]
            links += [(0, upper + 2, shape.area)] * (layer.index == 0)
            below = (at for at in range(first) if pieces[at][0] == layer.index - 1)
            links += [(at + 2, upper + 2, shape.intersection(pieces[at][1]).area) for at in below]
        starts, ends, areas = np.array([link for link in links if link[2] > 1e-6]).T
        shape = (len(pieces) + 2,) * 2
        graph = sparse.csr_array(
            ((150e3 * areas).astype(np.int32), (starts.astype(int), ends.astype(int))), shape
        )
        bodies = connected_components(graph, directed=False)[1]
        needs = np.array([1e3 * pieces[at][1].area * (bodies[at + 2] == bodies[0]) for at in own], np.int32)
        sink = sparse.csr_array((needs, (np.add(own, 2), np.ones(len(own), int))), shape)
        if maximum_flow(graph + graph.T + sink, 0, 1).flow_value < needs.sum() >= 1e3:
            found.append(layer.index)
    return found


def test_random_stacks_against_a_flow_through_every_piece(slicer):
    verdicts = []
    for seed in range(10, 35):
        random, parts = np.random.default_rng(seed), []
        for level in range(0, 6, 2):
            for _ in range(5):
                (x, y), radii = random.uniform(-4, 4, 2), random.uniform(0.1, 0.65, 2)
                lean = random.uniform(-0.3, 0.3)
                parts.append(
                    strut((x, y, level, radii[0]), (x + lean, y, level + random.uniform(1.5, 4), radii[1]))
                )
            for _ in range(2):
                low = random.uniform(-6, 0, 2)
                parts.append(box((*low, level + 1.5), (*low + random.uniform(3, 8, 2), level + 2)))
        stack = slicer.slice(Mesh.joined(parts), Settings(engine="cpu", layer_height=0.5))
        expected, found = overloaded_layers(stack), slicer.check(stack, "overloaded")
        heavy = slicer.places(stack, "overloaded", found).lasts.tolist() if found.areas.any() else []
        assert set(heavy) <= set(expected) and bool(heavy) == bool(expected), seed
        verdicts.append(bool(expected))
    assert 5 <= sum(verdicts) <= 20


def test_a_single_layer_has_no_overlaps_to_sample(slicer):
    settings = Settings(engine="cpu", layer_height=1, supports="medium", elevation=0)
    stack = slicer.slice(post(0, 0, 4, 0, 1), settings)
    assert stack.areas.tolist() == [4] and stack.supports.tips == ()

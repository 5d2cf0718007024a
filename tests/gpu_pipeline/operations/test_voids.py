"""Traps and cups."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from app.problems import list_problems
from gpu_pipeline import Assembly, Mesh, Settings
from gpu_pipeline.geometry.locating import NO_RING
from gpu_pipeline.operations import void_links
from tests.gpu_pipeline.expectations import assert_regions, made_by
from tests.gpu_pipeline.flooding import flooded, mesh_of, random_solid, volumes_of
from tests.shapes import box, inside_out, prism, rectangle, turned, without_faces

BLOCK, CAVITY = box((0, 0, 0), (20, 20, 10)), inside_out(box((5, 5, 2), (15, 15, 8)))
SEALED = Mesh.joined([BLOCK, CAVITY])


def volumes(slicer, stack, kind):
    return sorted(slicer.places(stack, kind, made_by(stack.engine, slicer.check(stack, kind))).volumes)


@pytest.mark.parametrize(("seed", "degrees"), [(1, 0), (2, 0), (3, 31)])
def test_random_solids_in_uneven_layers_agree_with_a_flood_fill(slicer, engine, seed, degrees):
    """Voxels meet at corners, which must not vent."""
    solid = random_solid(seed, (8, 11, 11), 0.68)
    heights = np.append(0, np.random.default_rng(seed).integers(1, 6, len(solid)).cumsum() / 4)
    mesh = mesh_of(solid, heights)
    mesh = Mesh(np.c_[turned(mesh.vertices[:, :2], degrees), mesh.vertices[:, 2]], mesh.faces)
    stack = slicer.slice(mesh, Settings(engine=engine, boundaries=heights))
    for kind, voxels in zip(("traps", "cups"), flooded(solid), strict=True):
        assert voxels.any()
        assert slicer.check(stack, kind).areas == pytest.approx(voxels.sum(axis=(1, 2)), rel=0.002)
        assert volumes(slicer, stack, kind) == pytest.approx(volumes_of(voxels, np.diff(heights)), rel=0.002)


def test_only_a_slice_for_resin_looks_for_them(slicer, engine):
    plain = slicer.slice(SEALED, Settings(engine=engine, layer_height=2, check=True))
    assert not {"traps", "cups"} & plain.checks.keys()
    stack = slicer.slice(SEALED, Settings(engine=engine, layer_height=2, check=True, resin=True))
    assert_regions(made_by(engine, stack.checks["traps"]))
    trap = {"kind": "trap", "first": 1, "last": 3, "worst": 1, "amount": 600, "place": [10, 10, 3]}
    assert (
        list_problems(slicer, stack)[-1]
        == list_problems(slicer, pickle.loads(pickle.dumps(stack)))[-1]
        == trap
    )


def test_a_body_and_a_cavity_within_a_cavity(slicer, engine):
    inner = [box((7, 7, 3), (13, 13, 7)), inside_out(box((9, 9, 4), (11, 11, 6)))]
    stack = slicer.slice(Mesh.joined([SEALED, *inner]), Settings(engine=engine, layer_height=1))
    assert (volumes(slicer, stack, "traps"), volumes(slicer, stack, "cups")) == ([8, 600 - 144], [])


@pytest.mark.parametrize(("gap", "traps"), [(0.0004, [600]), (0.01, [])])
def test_a_slit_vents_only_if_it_is_wider_than_a_hairline(slicer, engine, gap, traps):
    slit = inside_out(prism(rectangle(0, 10, 5, 10 + gap), 0, 10))
    stack = slicer.slice(Mesh.joined([SEALED, slit]), Settings(engine=engine, layer_height=2))
    assert volumes(slicer, stack, "traps") == pytest.approx(traps, rel=0.001)
    assert volumes(slicer, stack, "cups") == []


@pytest.mark.parametrize("gap", [0.0004, 0.0009])
def test_a_hairline_is_no_void(slicer, engine, gap):
    slit = inside_out(prism(rectangle(5, 10, 15, 10 + gap), 2, 8))
    stack = slicer.slice(Mesh.joined([BLOCK, slit]), Settings(engine=engine, layer_height=2))
    assert stack[2].holes == 1
    assert volumes(slicer, stack, "traps") == volumes(slicer, stack, "cups") == []


@pytest.mark.parametrize(("gap", "traps"), [(0.003, 1), (0.09, 1), (0.12, 0)])
def test_an_opening_under_two_pixels_vents_nothing(slicer, engine, gap, traps):
    cracked = Mesh.joined([SEALED, inside_out(box((10, 10, 8), (10 + gap, 13, 10)))])
    exact = Settings(engine=engine, layer_height=1)
    assert volumes(slicer, slicer.slice(cracked, exact), "traps") == []
    found = volumes(slicer, slicer.slice(cracked, replace(exact, pixel=0.05)), "traps")
    assert found == pytest.approx([600] * traps, rel=0.025)


def test_the_first_layer_with_material_lies_on_the_plate(slicer):
    """A negative that reaches below the part leaves blank layers, which no printer's file has."""
    cup = Assembly([BLOCK], [box((5, 5, 0), (15, 15, 8)), box((-1, -1, -1), (21, 21, 2))])
    stack = slicer.slice(cup, Settings(engine="cpu", layer_height=1))
    assert (stack[0].area, volumes(slicer, stack, "cups")) == (0, [600])


def test_an_open_layer_puts_the_trap_below_it_in_doubt(slicer):
    lid = without_faces(box((0, 0, 8), (20, 20, 10)), 0)
    model = Mesh.joined([box((0, 0, 0), (20, 20, 8)), CAVITY, lid])
    stack = slicer.slice(model, Settings(engine="cpu", layer_height=2, check=True, resin=True))
    assert list(stack.fallbacks) == [4]
    assert [one.get("in_doubt") for one in list_problems(slicer, stack) if one["kind"] == "trap"] == [True]


def test_one_corner_that_rounding_leaves_outside_its_hole_vents_nothing(slicer, monkeypatch):
    rings_around = void_links.rings_around

    def first_corners_missed(*given):
        found = rings_around(*given)
        found.reshape(2, 2, -1)[:, 0] = NO_RING
        return found

    monkeypatch.setattr(void_links, "rings_around", first_corners_missed)
    assert volumes(slicer, slicer.slice(SEALED, Settings(engine="cpu", layer_height=2)), "traps") == [600]

"""Filling, and holes: those that are given, and those that the engine places."""

import re
from dataclasses import replace

import numpy as np
import pytest
from manifold3d import Manifold

from gpu_pipeline import CancelledError, CancelToken, InputError, Mesh, Settings
from tests.gpu_pipeline.expectations import as_bytes, assert_regions, made_by
from tests.gpu_pipeline.flooding import flooded, mesh_of, random_solid, voxels_of
from tests.shapes import box, inside_out

BLOCK = box((0, 0, 0), (30, 20, 12))
TWO_TRAPS = Mesh.joined([BLOCK, *(inside_out(box((x, 4, 2), (x + 10, 16, 10))) for x in (2, 17))])
CPU = Settings(engine="cpu", layer_height=0.5)


def left(slicer, stack):
    return [slicer.check(stack, kind).volume for kind in ("traps", "cups")]


def test_filling_takes_traps_and_leaves_cups(slicer, engine):
    model = Mesh.joined([TWO_TRAPS, inside_out(box((13, 5, 6), (15, 7, 12)))])
    stack = made_by(engine, slicer.slice(model, replace(CPU, engine=engine, fill_traps=True)))
    assert (stack.filled_volume, stack.volume, left(slicer, stack)) == (1920, 7200 - 24, [0, 24])


def test_filling_takes_what_only_a_printers_pixels_seal(slicer):
    cracked = Mesh.joined([TWO_TRAPS, inside_out(box((5, 5, 10), (5.003, 9, 12)))])
    filling = replace(CPU, fill_traps=True)
    exact, printed = (slicer.slice(cracked, replace(filling, pixel=pixel)) for pixel in (None, 0.035))
    assert (exact.volume, printed.volume) == pytest.approx((7200 - 960, 7200), abs=0.1)
    assert (len(printed.filled), left(slicer, printed)) == (2, [0, 0])


def test_filling_comes_before_hollowing(slicer):
    small = box((0, 0, 0), (8, 8, 6))
    holed = Mesh.joined([small, inside_out(box((1, 1, 1), (3, 3, 3)))])
    solid, filled = (slicer.slice(one, replace(CPU, hollow=1, fill_traps=True)) for one in (small, holed))
    assert filled.volume == pytest.approx(solid.volume, rel=0.001) and filled.volume < 300


def test_one_level_hole_for_each_cavity_through_its_thinnest_wall(slicer, engine):
    stack = made_by(engine, slicer.slice(TWO_TRAPS, replace(CPU, engine=engine, drain=3)))
    assert_regions(stack)
    assert (left(slicer, stack), stack.warnings) == ([0, 0], ())
    ends = np.array(sorted(hole.outer_end for hole in stack.drilled))
    assert ends == pytest.approx(np.array([(0, 10, 3.25), (30, 10, 3.25)]), abs=0.5)
    assert 7200 - 1920 - stack.volume == pytest.approx(np.pi * 1.5**2 * (2 + 3), rel=0.1)


def test_a_cavity_above_the_plate_is_drained_through_its_floor(slicer):
    table = [
        box((0, 0, 0), (2, 20, 6)),
        box((0, 0, 6), (20, 20, 15)),
        inside_out(box((6, 6, 7), (14, 14, 13))),
    ]
    stack = slicer.slice(Mesh.joined(table), replace(CPU, drain=2))
    (hole,) = stack.drilled
    assert (hole.outer_end[:2], hole.inner_end[:2], left(slicer, stack)) == ((10, 10), (10, 10), [0, 0])


@pytest.mark.parametrize("beside", [[], [(box((30, 0, 0), (33, 3, 3)), {"supports": "none", "hollow": 0})]])
def test_a_supported_part_is_drained_through_its_bottom(slicer, beside):
    settings = replace(CPU, hollow=2, drain=3, supports="light", bed=0)
    stack = slicer.slice_groups([(box((0, 0, 6), (14, 14, 16)), {}), *beside], settings)
    (hole,) = stack.drilled
    assert (*hole.outer_end[:2], *hole.inner_end[:2]) == pytest.approx([7] * 4, abs=0.1)
    assert (stack.part_layers or stack).areas[12:16] == pytest.approx([14**2 - np.pi * 1.5**2] * 4, abs=0.1)
    assert stack.warnings == ()


def test_a_hole_by_hand_in_the_bottom_of_a_supported_part_vents_it(slicer):
    settings = replace(CPU, hollow=2, drain=3, holes=[((5, 5, 6), (0, 0, 1), 2)], supports="light", bed=0)
    stack = slicer.slice(box((0, 0, 6), (14, 14, 16)), settings)
    assert ([hole.source for hole in stack.drilled], stack.warnings) == (["holes"], ())


@pytest.mark.parametrize(("seed", "engine"), [(1, "gpu"), (2, "hybrid"), (3, "cpu")])
def test_a_flood_fill_finds_open_voids_as_they_were_and_traps_gone_or_named(slicer, seed, engine):
    mesh = mesh_of(random_solid(seed, (5, 8, 8), 0.8), pitch=4)
    settings = Settings(engine=engine, layer_height=1)
    drained = made_by(engine, slicer.slice(mesh, replace(settings, drain=1.5)))
    before, after = (voxels_of(stack, 32, 0.4) for stack in (slicer.slice(mesh, settings), drained))
    (traps, cups), (traps_left, cups_left) = flooded(before), flooded(after)
    assert drained.drilled and cups.any() and not (after & ~before).any()
    assert np.array_equal(cups_left & cups, cups)
    unvented = ((traps_left | cups_left) & traps).sum() * 0.4**2
    named = re.findall(r"traps and cups, with ([\d,]+) mm³", "".join(drained.warnings)) or ["0"]
    assert unvented == pytest.approx(int(named[0].replace(",", "")), abs=0.6)
    assert unvented < traps.sum() * 0.4**2


def test_hundreds_of_cells_get_one_hole_each(slicer):
    solid = np.ones((5, 21, 21), bool)
    solid[1::2, 1::2, 1::2] = False
    stack = slicer.slice(mesh_of(solid, pitch=2), Settings(engine="cpu", layer_height=1, drain=1))
    assert (len(stack.drilled), left(slicer, stack)) == (200, [0, 0])


def test_a_hole_takes_no_support_away(slicer):
    """The thinnest wall carries a post, and ends just above the hole."""
    walls = [box((0, 0, 0), (20, 20, 4.5)), inside_out(box((1, 5, 0.5), (15, 15, 4.5)))]
    model = Mesh.joined([*walls, box((0, 9.5, 4.5), (1, 10.5, 8))])
    stack = slicer.slice(model, replace(CPU, cures=[((5, 10, 2), "drain", 3)]))
    assert (len(stack.drilled), left(slicer, stack), slicer.check(stack, "islands").volume) == (1, [0, 0], 0)


def test_an_open_cup_is_left_alone_unless_it_has_its_own_cure(slicer):
    pocket, engraving = box((4, 4, 2), (16, 16, 12)), box((20, 4, 11.5), (21, 8, 12))
    model = Mesh.joined([BLOCK, inside_out(pocket), inside_out(engraving)])
    plain, drained = slicer.slice(model, CPU), slicer.slice(model, replace(CPU, drain=3))
    assert (as_bytes(drained), drained.warnings, left(slicer, drained)) == (as_bytes(plain), (), [0, 1442])
    cured = slicer.slice(model, replace(CPU, drain=3, cures=[((10, 10, 6), "drain", 2)]))
    assert ([hole.diameter for hole in cured.drilled], left(slicer, cured)) == ([2], [0, 2])


@pytest.mark.parametrize("drain", [None, 2])
def test_the_cure_of_an_open_cup_passes_through_the_hollowing(slicer, drain):
    model = Mesh.joined([BLOCK, inside_out(box((18, 7, 7), (24, 13, 12)))])
    stack = slicer.slice(model, replace(CPU, hollow=1.5, drain=drain, cures=[((21, 10, 9), "drain", 2)]))
    assert (stack.drilled[0].source, stack.warnings) == ("cures", ())
    assert not slicer.check(stack, "cups").areas[14:].any()
    assert (left(slicer, stack) == [0, 0]) == bool(drain)


@pytest.mark.parametrize("layer_height", [0.1, 0.15])
def test_a_hole_from_a_round_void_into_the_hollowing_is_open_at_its_end(slicer, layer_height):
    solid = (Manifold.cube((18, 18, 16), True) - Manifold.sphere(4, 24)).to_mesh()
    settings = replace(CPU, layer_height=layer_height, pixel=0.035, hollow=1, drain=2)
    stack = slicer.slice(Mesh(solid.vert_properties, solid.tri_verts), settings)
    assert (left(slicer, stack), slicer.check(stack, "islands").volume, stack.warnings) == ([0, 0], 0, ())
    inner = min(stack.drilled, key=lambda hole: np.hypot(*hole.outer_end[:2]))
    top = np.add(inner.outer_end, (0, 0, 0.9 - 8))
    assert np.linalg.norm(top) > 4 + 1


def test_a_pocket_of_the_hollowing_that_no_hole_reaches_stays_solid(slicer):
    """A sleeve stands 0.3 mm from the core all round, so a hole in the core would open into a clearance."""
    sleeve = [box((-1.3, -1.3, 0), (11.3, 11.3, 10)), inside_out(box((-0.3, -0.3, 0), (10.3, 10.3, 10)))]
    model = Mesh.joined([*sleeve, box((0, 0, 0), (10, 10, 10))])
    stack = slicer.slice(model, replace(CPU, hollow=2, drain=2))
    assert (stack.drilled, stack.filled, stack.hollowed_volume) == ((), (), 0)
    assert stack.areas == pytest.approx(slicer.slice(model, CPU).areas)
    (pocket,) = stack.left_solid
    assert pocket.volume == pytest.approx(6**3, rel=0.05) and all(2 < at < 8 for at in pocket.place)
    assert "100% of the hollowing stays solid, since no hole of 2 mm" in stack.warnings[0]


def test_what_is_too_small_for_a_hole_is_filled_with_a_warning(slicer):
    dip, bubble = box((4, 6, 1), (5, 7, 2)), box((13, 5, 5), (15, 7, 7))
    wider_dip = box((7, 9, 1), (12, 14, 2))
    model = Mesh.joined([TWO_TRAPS, *map(inside_out, (dip, bubble, wider_dip))])
    stack = slicer.slice(model, replace(CPU, drain=3))
    assert (len(stack.drilled), stack.filled_volume, left(slicer, stack)) == (2, 9, [0, 0])
    assert [(one.volume, one.source) for one in stack.filled] == [(8, "drain"), (1, "drain")]
    assert stack.filled[0].place == pytest.approx((14, 6, 6), abs=1)
    assert "too small for a hole of 3 mm were filled: 9 mm³" in stack.warnings[0]


def test_a_sealed_slit_is_filled_rather_than_reached_by_a_long_way(slicer):
    """The short ways lead into the clearances beside the middle block, and the long ones out of its ends."""
    blocks = [box((0, y, 0), (40, y + 5, 8)) for y in (0, 5.3, 10.6)]
    model = Mesh.joined([*blocks, inside_out(box((15, 7.5, 2), (25, 8, 6)))])
    stack = slicer.slice(model, replace(CPU, drain=2))
    assert (stack.drilled, stack.filled_volume, left(slicer, stack)) == ((), 20, [0, 0])


def test_no_hole_opens_into_a_bore_that_is_open_along_one_side(slicer):
    """The cavity's thinnest wall is that of the bore."""
    bore = Manifold.cylinder(12, 3.3, 3.3, 48).translate((2.5, 10, 0))
    solid = (Manifold.cube((30, 20, 12)) - bore - Manifold.cube((20, 14, 8)).translate((7, 3, 2))).to_mesh()
    (hole,) = slicer.slice(Mesh(solid.vert_properties, solid.tri_verts), replace(CPU, drain=2)).drilled
    assert np.hypot(hole.outer_end[0] - 2.5, hole.outer_end[1] - 10) > 6


def test_what_cannot_be_drained_is_named(slicer):
    stack = slicer.slice(TWO_TRAPS, replace(CPU, layer_height=2, drain=0.0002))
    assert stack.drilled == ()
    assert "2 of the traps and cups, with 1,920 mm³" in stack.warnings[0]


def test_given_holes_are_in_the_coordinates_of_the_mesh(slicer, engine):
    """Along x the mesh's (x, y, z) is the layers' (y, z, x)."""
    holes = [((14, 10, 12), (0, 0, -1), 1), ((22, 10, 12), (0, 0, -5), 2), ((90, 0, 0), (1, 0, 0), 2)]
    stack = slicer.slice(
        TWO_TRAPS, Settings(engine=engine, layer_height=0.5, axis="x", scale=0.5, holes=holes)
    )
    (hole,) = made_by(engine, stack).drilled
    assert (hole.source, hole.index, hole.diameter) == ("holes", 1, 2)
    assert [*hole.outer_end, *hole.inner_end] == pytest.approx([5, 6, 11, 5, 5, 11], abs=0.11)
    assert left(slicer, stack) == [120, 24 * 1.5]
    assert ["meets no cavity" in stack.warnings[0], "not on the surface" in stack.warnings[1]] == [True, True]


def test_a_given_hole_that_ends_on_the_plate_leaves_a_cup(slicer):
    stack = slicer.slice(TWO_TRAPS, replace(CPU, holes=[((7, 10, 0), (0, 0, 1), 2)]))
    assert left(slicer, stack) == pytest.approx([960, 960 + 2 * np.pi], abs=0.1)
    assert "build plate" in stack.warnings[0]


@pytest.mark.parametrize(("action", "filled", "holes"), [("fill", 960, []), ("drain", 0, [("cures", 1, 2)])])
def test_a_cure_takes_only_the_void_that_holds_its_point(slicer, action, filled, holes):
    stack = slicer.slice(TWO_TRAPS, replace(CPU, cures=[((14, 10, 6), "fill"), ((20, 10, 9), action, 2)]))
    assert [(hole.source, hole.index, hole.diameter) for hole in stack.drilled] == holes
    assert (stack.filled_volume, left(slicer, stack)) == (filled, [960, 0])
    assert slicer.check(stack, "traps")[10].rings[0].max(axis=0).tolist() == [12, 16]


def test_draining_can_be_cancelled(slicer):
    cancel = CancelToken()
    with pytest.raises(CancelledError):
        slicer.slice(TWO_TRAPS, replace(CPU, drain=3), lambda done: done < 0.5 or cancel.cancel(), cancel)


@pytest.mark.parametrize(
    "given",
    [
        {"holes": [((0, 0, 0), (0, 0, 0), 1)]},
        {"holes": [((0, 0), (0, 0, 1), 1)]},
        {"holes": [((0, 0, 0), (0, 0, 1), -1)]},
        {"holes": 3},
        {"cures": [((0, 0, np.nan), "fill")]},
        {"cures": [((0, 0, 0), "plug")]},
    ],
    ids=str,
)
def test_senseless_holes_and_cures_are_refused(given):
    with pytest.raises(InputError):
        Settings(**given)

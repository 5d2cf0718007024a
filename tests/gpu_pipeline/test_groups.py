"""Plates whose groups have settings of their own."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import shapely

from gpu_pipeline import Assembly, CancelledError, CancelToken, InputError, Mesh, Settings, toolkit
from gpu_pipeline.operations.hollowing import cavity
from tests.gpu_pipeline.expectations import as_bytes, made_by, shapes_of
from tests.shapes import box, inside_out

COARSE = Settings(layer_height=1)
FINE = Settings(layer_height=0.25)
DOWN = (0, 0, -1)


def cube(x, z=0):
    return box((x, 0, z), (x + 10, 10, z + 10))


def sealed(x, z=0):
    return Mesh.joined([cube(x, z), inside_out(box((x + 2, 2, z + 2), (x + 8, 8, z + 8)))])


def area_at(layer, x):
    """Of the cube that begins there."""
    return shapely.geometry.shape(layer).intersection(shapely.box(x - 2, -2, x + 12, 12)).area


def test_one_cube_of_three_is_hollowed(slicer, engine):
    groups = [(cube(0), {"hollow": None}), (cube(20), {}), (cube(40), {"hollow": 0})]
    stack = made_by(engine, slicer.slice_groups(groups, replace(FINE, hollow=2, engine=engine)))
    assert [area_at(stack[20], x) for x in (0, 20, 40)] == [100, pytest.approx(64, abs=1.5), 100]
    assert stack.hollowed_volume == pytest.approx(3000 - stack.volume)
    assert (stack.size, stack.triangles, stack.warnings) == ((50, 10, 10), 36, ())
    assert len(stack.cut_segments(20)) == 24


def test_a_group_has_its_own_offset_and_fill_rule(slicer, engine):
    crossed = Mesh.joined([cube(20), cube(25)])
    groups = [(cube(0), {"offset": -1}), (crossed, {"fill": "evenodd"}), (cube(33, 2), {})]
    stack = made_by(engine, slicer.slice_groups(groups, replace(COARSE, engine=engine)))
    boxes = [shapely.box(*corners) for corners in ((1, 1, 9, 9), (20, 0, 25, 10), (30, 0, 43, 10))]
    assert shapely.geometry.shape(stack[5]).equals(shapely.union_all(boxes))
    assert stack.areas.tolist() == [164] * 2 + [244] * 8 + [100] * 2


def test_groups_without_settings_are_an_assembly(slicer, engine):
    parts, settings = [cube(0), cube(5, 3.3)], replace(COARSE, adaptive=0.1, engine=engine)
    stack = made_by(engine, slicer.slice_groups([(one, {}) for one in parts], settings))
    plain = slicer.slice(Assembly(parts), settings)
    assert (shapes_of(stack), stack.z.tolist()) == (shapes_of(plain), plain.z.tolist())


def test_a_solid_group_fills_the_cavity_that_it_overlaps(slicer):
    groups = [(cube(0), {"hollow": 2}), (cube(5), {})]
    stack, hybrid = (
        made_by(engine, slicer.slice_groups(groups, replace(FINE, check_kinds=["traps"], engine=engine)))
        for engine in ("gpu", "hybrid")
    )
    assert as_bytes(stack) == as_bytes(hybrid)
    assert stack.hollowed_volume == pytest.approx(1500 - stack.volume)
    assert stack.hollowed_volume == pytest.approx(3 * 6 * 6, rel=0.06)
    assert stack.checks["traps"].volume == pytest.approx(stack.hollowed_volume)


def test_a_sunk_group_is_hollowed_and_drained(slicer, engine):
    own, settings = {"hollow": 1.5, "drain": 2}, replace(FINE, bed=0, check_kinds=["traps"], engine=engine)
    groups = [(box((0, 0, -5), (10, 10, 10)), own), (cube(20), {}), (cube(40, -20), own)]
    stack = made_by(engine, slicer.slice_groups(groups, settings))
    alone = slicer.slice(cube(0), replace(settings, **own))
    assert stack.areas == pytest.approx(alone.areas + 100, abs=0.01)
    assert (len(stack.drilled), stack.checks["traps"].volume) == (len(alone.drilled), 0)
    assert stack.drilled


def test_a_hole_or_cure_acts_on_the_group_that_it_meets(slicer):
    holes = [((x, 5, 10), DOWN, 2) for x in (25, 99, 65, 5)]
    settings = replace(FINE, holes=holes, cures=[((85, 5, 5), "fill"), ((45, 5, 5), "drain", 2)])
    groups = [(one, {}) for one in (sealed(0), sealed(20), sealed(40), Assembly([cube(60), sealed(80)]))]
    stack = made_by("gpu", slicer.slice_groups(groups, settings))
    assert [(one.source, one.index) for one in stack.drilled] == [("holes", 0), ("holes", 3), ("cures", 1)]
    assert [one.volume for one in stack.filled] == [216]
    assert [text[:41] for text in stack.warnings] == [
        "Drain hole 2 was not drilled: it is not o",
        "Drain hole 3 was not drilled: it meets no",
    ]


@pytest.mark.parametrize("corner", [(0, -4, 0), (0, 10, 0), (-4, 0, 0), (10, 0, 0)])
def test_a_solid_neighbour_blocks_no_drain_hole(slicer, corner):
    neighbour = box(corner, np.add(corner, (10, 4, 10) if corner[1] else (4, 10, 10)))
    settings = replace(FINE, hollow=2, drain=2, check_kinds=["traps"])
    stack = made_by("gpu", slicer.slice_groups([(cube(0), {}), (neighbour, {"hollow": 0})], settings))
    assert (len(stack.drilled), stack.checks["traps"].volume, stack.warnings) == (1, 0, ())


@pytest.mark.parametrize("hollow", [None, 1])
def test_a_void_that_only_two_groups_seal_is_drained_or_filled(slicer, engine, hollow):
    tub = Assembly([cube(0)], [box((2, 2, 2), (8, 8, 12))])
    groups = [(tub, {}), (box((0, 0, 10), (10, 10, 11)), {"offset": 0.1, "hollow": hollow})]
    settings = replace(FINE, check_kinds=["traps"], engine=engine)
    drained = made_by(engine, slicer.slice_groups(groups, replace(settings, drain=2)))
    assert (len(drained.drilled), drained.checks["traps"].volume) == (1, 0)
    filled = made_by(engine, slicer.slice_groups(groups, replace(settings, fill_traps=True)))
    assert ([one.volume for one in filled.filled], filled.areas[20]) == ([288], 100)


def test_each_void_gets_the_hole_of_the_group_around_it(slicer):
    posts = Mesh.joined([box((-9, -9, 0), (-8, -8, 10)), box((70, 20, 0), (71, 21, 10))])
    groups = [(posts, {}), (sealed(0), {"drain": 1}), (sealed(20), {"drain": 0}), (cube(40), {"hollow": 2})]
    stack = slicer.slice_groups(groups, replace(FINE, drain=2, check_kinds=["traps"]))
    assert [(one.inner_end[0] // 20, one.diameter) for one in stack.drilled] == [(0, 1), (2, 2)]
    assert made_by("gpu", stack).checks["traps"].volume == 216


def test_a_neighbour_s_box_has_no_say_in_a_cavity(slicer):
    mast = Assembly([cube(0), box((4, 4, 9), (6, 6, 40))])
    posts = Mesh.joined([box((-4, -4, 0), (-3, -3, 10)), box((13, 13, 0), (14, 14, 10))])
    stack = slicer.slice_groups([(posts, {}), (mast, {"hollow": 2, "drain": 2})], FINE)
    assert (len(made_by("gpu", stack).drilled), stack.warnings) == (1, ())


def test_a_void_between_two_halves_is_drained_if_either_asks(slicer):
    void = box((2, 2, 2), (8, 8, 8))
    left, right = (Assembly([box((x, 0, 0), (x + 5, 10, 10))], [void]) for x in (0, 5))
    stack = slicer.slice_groups([(left, {}), (right, {"drain": 2})], replace(FINE, check_kinds=["traps"]))
    assert (len(made_by("gpu", stack).drilled), stack.checks["traps"].volume) == (1, 0)


def test_a_raised_group_is_not_on_the_build_plate(slicer):
    parts, settings = [sealed(0, 5), cube(20)], replace(FINE, holes=[((5, 5, 5), (0, 0, 1), 2)], drain=2)
    plain = slicer.slice(Assembly(parts), settings)
    stack = made_by("gpu", slicer.slice_groups([(one, {}) for one in parts], settings))
    assert (stack.warnings, len(stack.drilled), shapes_of(stack)) == ((), 1, shapes_of(plain))


def test_results_are_cached_and_an_unmoved_group_is_not_measured_again(tuned, monkeypatch):
    slicer, hollowed = tuned(cache_bytes=1 << 26), (cube(0), {"hollow": 2})
    assert not slicer.slice_groups([hollowed, (cube(20), {})], FINE).reused
    assert slicer.slice_groups([hollowed, (cube(20), {})], FINE).reused
    assert not slicer.slice_groups([hollowed, (cube(20), {"offset": 1})], FINE).reused
    monkeypatch.delattr(cavity, "surface_of")
    assert made_by("gpu", slicer.slice_groups([hollowed, (cube(-20.37), {})], FINE)).hollowed_volume


def test_progress_rises_and_can_be_cancelled(slicer):
    groups, seen, cancel = [(cube(0), {"hollow": 2}), (cube(20), {"offset": 1})], [], CancelToken()
    slicer.slice_groups(groups, FINE, seen.append)
    assert seen == sorted(set(seen)) and len(seen) > 3 and seen[-1] == 1
    with pytest.raises(CancelledError):
        slicer.slice_groups(groups, FINE, lambda done: done > 0.3 and cancel.cancel(), cancel)


@pytest.mark.parametrize(
    "groups", [[], [cube(0)], [(cube(0), {"scale": 2})], [(cube(0), {"hollow": -1})], [("cube", {})]]
)
def test_groups_that_make_no_sense_are_refused(slicer, groups):
    with pytest.raises(InputError):
        slicer.slice_groups(groups)


def test_single_kinds_of_check_can_be_asked_for(slicer):
    settings = replace(COARSE, check_kinds={"traps", "empty"})
    assert settings == replace(COARSE, check_kinds=["empty", "traps", "empty"])
    assert {kind: one.volume for kind, one in slicer.slice(sealed(0), settings).checks.items()} == {
        "traps": 216
    }
    assert toolkit.kinds_asked(replace(settings, check=True)) == set(toolkit.ALL_CHECKS) - {
        "cups",
        "unsupported",
        "overloaded",
    }
    for kinds in (["trap"], "traps", None):
        with pytest.raises(InputError, match="check"):
            slicer.slice(cube(0), Settings(check_kinds=kinds))


@pytest.mark.parametrize("wrap", [lambda mesh: mesh, lambda mesh: Assembly([mesh])])
def test_a_solid_is_turned_once_a_slice_gives_cause_and_only_under_the_nonzero_rule(tuned, wrap):
    slicer, stored = tuned(cache_bytes=1 << 26), wrap(Mesh.joined([cube(0), inside_out(cube(6))]))
    both = toolkit.with_turning(stored, toolkit.Turning(turned_cubes))
    assert type(both) is type(stored) and both == stored
    wider = np.diag([1, 2, 1, 1])
    for solid, factor in ((both, 1), (pickle.loads(pickle.dumps(Assembly([both]).transformed(wider))), 2)):
        stack = slicer.slice(solid, COARSE)
        assert (stack.volume, stack.warnings, stack.engine) == (1600 * factor, ("Turned.",), "gpu")
        assert slicer.slice(solid, replace(COARSE, fill="positive")).volume == 600 * factor
    assert slicer.slice(stored, COARSE).warnings == (toolkit.INSIDE_OUT,)
    for is_due, volume in ((False, 1000), (True, 1600)):
        clean = toolkit.with_turning(wrap(cube(0)), toolkit.Turning(turned_cubes, is_due))
        assert slicer.slice(clean, COARSE).volume == volume


def turned_cubes(cancel):
    return Mesh.joined([cube(0), cube(6)]), ["Turned."]

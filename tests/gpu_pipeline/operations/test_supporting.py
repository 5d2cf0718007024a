"""The rules of supports on shapes made for each. Random solids are judged in tests/app/supports."""

from dataclasses import replace

import numpy as np
import pytest
from manifold3d import Manifold

from gpu_pipeline import CancelledError, CancelToken, InputError, Mesh, Settings, Slicer
from gpu_pipeline.model.supports import ROLES
from gpu_pipeline.operations.supporting import OFF_THE_PART, routing

MEDIUM = Settings(engine="cpu", layer_height=0.2, supports="medium")
LIFT = 6


@pytest.fixture(scope="module")
def slicer():
    with Slicer() as slicer:
        yield slicer


def box(low, high):
    return Manifold.cube(np.subtract(high, low)).translate(low)


def mesh_of(solid):
    made = solid.to_mesh64()
    return Mesh(made.vert_properties, made.tri_verts)


def struts_of(stack, *roles):
    codes = [ROLES.index(role) for role in roles or ROLES]
    return np.concatenate([tree.struts[np.isin(tree.roles, codes)] for tree in stack.supports.trees])


def contacts(stack):
    return np.reshape([tip.point for tip in stack.supports.tips], (-1, 3))


def reasons(stack):
    return {one.reason for one in stack.supports.unsupportable}


def faults(slicer, stack):
    kinds = "islands", "unsupported", "overloaded", "traps"
    return [kind for kind in kinds if len(slicer.check(stack, kind, pixel=0.05).points)]


SLAB = mesh_of(box((0, 0, 0), (12, 10, 2)))


def test_a_part_is_raised_by_whole_layers_and_is_otherwise_itself(slicer):
    stack = slicer.slice(SLAB, replace(MEDIUM, elevation=4.13))
    assert stack.supports.elevation == 4.2
    assert stack.part_layers.areas.tolist() == [0] * 26 + [120] * 10
    assert stack.areas[26:].tolist() == [120] * 10
    assert stack.volume == pytest.approx(240 + stack.supports.volume + stack.supports.raft_volume)
    assert not faults(slicer, stack)


def test_the_raft_is_one_piece_whose_edge_leans_out(slicer):
    stack = slicer.slice(SLAB, MEDIUM)
    assert [(layer.outers, layer.holes) for layer in stack[:5]] == [(1, 0)] * 5
    widths = [np.ptp(layer.rings[0][:, 0]) for layer in stack[:5]]
    assert np.diff(widths) == pytest.approx([0.4] * 4, abs=0.04)
    assert stack.supports.raft_volume == pytest.approx(0.2 * stack.areas[:5].sum())


def test_without_a_raft_the_feet_stand_on_the_plate(slicer):
    stack = slicer.slice(SLAB, replace(MEDIUM, raft=False))
    assert stack.supports.raft_volume == 0 and stack[0].outers > 3
    assert contacts(stack)[:, 2] == pytest.approx(5)


def test_at_no_elevation_only_what_overhangs_is_supported(slicer):
    tee = mesh_of(box((0, 0, 0), (4, 6, 8)) + box((0, 0, 8), (14, 6, 10)))
    stack = slicer.slice(tee, replace(MEDIUM, elevation=0))
    assert stack.supports.raft_volume == 0 and stack.part_layers[0].area == 24
    assert (contacts(stack)[:, 0] > 4.5).all() and not faults(slicer, stack)


@pytest.mark.parametrize(("strength", "share"), [("light", 6.1875), ("medium", 11), ("heavy", 17.1875)])
def test_no_tip_carries_more_than_its_share(slicer, strength, share):
    funnel = mesh_of(Manifold.cylinder(14, 3, 9, 32))
    stack = slicer.slice(funnel, replace(MEDIUM, supports=strength))
    held = np.searchsorted(np.sort(contacts(stack)[:, 2]), stack.z)
    assert (stack.part_layers.areas <= share * held).all()
    assert held[-1] <= stack.part_layers.areas.max() / share + 2


def test_a_waist_gets_tips_above_it(slicer):
    stalk = box((-3, -3, 0), (3, 3, 1)) + box((-0.3, -0.3, 0), (0.3, 0.3, 3))
    goblet = mesh_of(stalk + Manifold.cylinder(9, 0.3, 7, 32).translate((0, 0, 2.5)))
    assert "overloaded" in faults(slicer, slicer.slice(goblet, replace(MEDIUM, supports="none")))
    stack = slicer.slice(goblet, replace(MEDIUM, elevation=0))
    assert (contacts(stack)[:, 2] > 3).all() and not faults(slicer, stack)


def test_a_thin_wall_is_held_from_the_side_and_not_pierced(slicer):
    stack = slicer.slice(mesh_of(box((0, 0, 0), (12, 0.6, 10))), MEDIUM)
    _, spread, _ = np.linalg.svd(contacts(stack) - contacts(stack).mean(axis=0))
    assert spread[1] > 1
    foil = slicer.slice(mesh_of(box((0, 0, 0), (8, 8, 0.2))), replace(MEDIUM, layer_height=0.05))
    assert struts_of(foil)[:, 1, 2].max() < LIFT + 0.2 and not faults(slicer, foil)


def test_tall_pillars_are_braced_and_no_strut_leans_too_far(slicer):
    gallows = mesh_of(box((0, 0, 0), (4, 4, 40)) + box((0, 0, 38), (9, 4, 40)))
    stack = slicer.slice(gallows, MEDIUM)
    along = np.diff(struts_of(stack), axis=1)[:, 0]
    assert (np.hypot(along[:, 0], along[:, 1]) <= along[:, 2]).all()
    pillars, braces = struts_of(stack, "pillar"), struts_of(stack, "brace")
    tallest = pillars[pillars[:, 1, 2].argmax(), 1]
    own = braces[(braces[:, :, :2] == tallest[:2]).all(axis=2).any(axis=1)]
    assert tallest[2] > 36 and len(np.unique(own[:, :, :2].reshape(-1, 2), axis=0)) >= 3
    assert not faults(slicer, stack)


def test_pillars_stand_on_the_part_only_where_they_must(slicer):
    clamp = box((0, 0, 0), (16, 20, 14)) - box((2, -1, 2), (17, 21, 12))
    stack = slicer.slice(mesh_of(clamp), MEDIUM)
    feet = struts_of(stack, "foot")[:, 0]
    landed = feet[feet[:, 2] > LIFT]
    assert len(landed) and np.minimum(16 - landed[:, 0], 10 - np.abs(landed[:, 1] - 10)).min() > 2
    assert not faults(slicer, stack) and not reasons(stack)


def test_nothing_is_left_in_a_whistle(slicer):
    whistle = box((0, 0, 0), (14, 14, 10)) - box((2, 2, 2), (12, 12, 8)) - box((-1, 5, 4), (3, 9, 6))
    stack = slicer.slice(mesh_of(whistle), MEDIUM)
    x, _, z = contacts(stack).T
    assert (z[x > 2] == LIFT).all()
    (place,) = stack.supports.unsupportable
    assert place.reason == routing.NOT_REMOVABLE and place.point == pytest.approx((7, 7, LIFT + 8), abs=0.3)
    assert place.area == pytest.approx(36, rel=0.15)


@pytest.mark.parametrize("gap", [0.4, 4])
def test_bodies_that_are_apart_stay_so(slicer, gap):
    tray = box((0, 0, 0), (24, 24, 2))
    stack = slicer.slice(mesh_of(tray + box((9, 9, 2 + gap), (15, 15, 8))), MEDIUM)
    assert contacts(stack)[:, 2].max() == LIFT and reasons(stack) == {routing.WOULD_WELD}


def test_a_gap_too_low_for_a_tip_is_named(slicer):
    slot = box((0, 0, 0), (14, 14, 4.4)) - box((2, -1, 2), (15, 15, 2.4))
    assert reasons(slicer.slice(mesh_of(slot), MEDIUM)) == {routing.NO_ROOM}


def test_pillars_in_the_cavity_are_stout_and_permanent(slicer):
    stack = slicer.slice(mesh_of(box((0, 0, 0), (14, 14, 10))), replace(MEDIUM, hollow=1.5, drain=2))
    inside = [tip for tip in stack.supports.tips if tip.point[2] > LIFT + 1]
    assert inside and inside == [tip for tip in stack.supports.tips if tip.is_permanent]
    pillars = struts_of(stack, "pillar")
    assert pillars[pillars[:, 0, 2] > LIFT, :, 3].min() >= 0.5 and not faults(slicer, stack)


def test_an_edit_moves_no_other_tip(slicer):
    before = contacts(slicer.slice(SLAB, MEDIUM))
    first, second = (before[at] - (0, 0, LIFT) for at in (0, -1))
    edited = replace(MEDIUM, tips=[(first, 0.4, "remove"), (second, 0.8, "add")])
    for stack in (slicer.slice(SLAB, edited), Slicer().slice(SLAB, edited)):
        assert contacts(stack) == pytest.approx(before[1:])
        assert stack.supports.tips[-1][1:3] == (0.8, 1)


def test_planned_tips_come_first(slicer):
    places = [(x, y, 0) for x in range(1, 12, 2) for y in range(1, 10, 2)]
    stack = slicer.slice(SLAB, replace(MEDIUM, tips=[(place, 0.4, "plan") for place in places]))
    assert [tip.position for tip in stack.supports.tips] == list(range(30))


def test_a_tip_that_cannot_be_placed_is_named(slicer):
    stack = slicer.slice(SLAB, replace(MEDIUM, tips=[((6, 5, 2), 0.4), ((6, 5, 30), 0.4)]))
    found = {one.position: one.reason for one in stack.supports.unsupportable}
    assert found == {0: routing.NO_ROOM, 1: OFF_THE_PART}
    assert struts_of(stack)[:, 1, 2].max() < LIFT + 0.5


def test_one_tip_finishes_a_model_that_has_its_own_supports(slicer):
    hook = (
        box((0, 0, 0), (10, 4, 1))
        + box((0, 0, 0), (3, 4, 10))
        + box((0, 0, 8), (6, 4, 10))
        + box((5, 1, 6), (6, 3, 9))
    )
    plain = replace(MEDIUM, supports="none")
    assert faults(slicer, slicer.slice(mesh_of(hook), plain)) == ["islands"]
    stack = slicer.slice(mesh_of(hook), replace(plain, tips=[((5.5, 2, 6),)]))
    assert len(stack) == 50 and len(stack.supports.tips) == 1 and not faults(slicer, stack)


def test_marked_faces_stay_free(slicer):
    half = Mesh([(0, 0, 0), (12, 0, 0), (0, 10, 0)], [(0, 2, 1)])
    stack = slicer.slice(SLAB, replace(MEDIUM, keep_free=[half]))
    x, y, z = contacts(stack).T
    assert (x / 12 + y / 10 > 1)[z == LIFT].all() and routing.MARKED in reasons(stack)


def test_supports_keep_off_a_neighbour_that_has_none(slicer):
    raised, standing = mesh_of(box((0, 0, LIFT), (8, 8, 8))), mesh_of(box((8.6, -4, 0), (12, 12, 9)))
    stack = slicer.slice_groups([(raised, {}), (standing, {"supports": "none"})], replace(MEDIUM, bed=0))
    assert stack.support_layers.to_mm(stack.support_layers.points)[:, 0].max() <= 8.1
    assert not faults(slicer, stack)


def test_a_slide_keeps_the_supports(slicer):
    ball = mesh_of(Manifold.sphere(5, 32))
    matrix = np.eye(4)
    matrix[:2, 3] = 17.3, -4.1
    expected = np.add(struts_of(slicer.slice(ball, MEDIUM)), (17.3, -4.1, 0, 0))
    for one in (slicer, Slicer()):
        assert struts_of(one.slice(ball.transformed(matrix), MEDIUM)) == pytest.approx(expected, abs=1e-6)


def test_supports_are_no_thin_walls_or_overhangs(slicer):
    settings = replace(
        MEDIUM, min_wall=1.5, overhang_angle=10, resin=True, check_kinds=["thin_walls", "overhangs"]
    )
    stack = slicer.slice(SLAB, settings)
    for kind in settings.check_kinds:
        assert stack.checks[kind].volume == slicer.check(stack, kind).volume == 0
        assert slicer.check(stack.support_layers, kind).volume > 0


def test_the_gpu_proves_the_same_supports(slicer):
    tilted = mesh_of(box((0, 0, 0), (9, 7, 3)).rotate((20, 10, 5)))
    expected = struts_of(slicer.slice(tilted, MEDIUM))
    for engine in ("gpu", "hybrid"):
        stack = slicer.slice(tilted, replace(MEDIUM, engine=engine))
        assert stack.engine == engine and not stack.fallbacks
        assert np.array_equal(struts_of(stack), expected)


def test_planning_can_be_cancelled(monkeypatch):
    cancel, calls, grounded = CancelToken(), [], routing.Router.grounded
    monkeypatch.setattr(
        routing.Router, "grounded", lambda *given: (calls.append(cancel.cancel()), grounded(*given))[1]
    )
    with pytest.raises(CancelledError):
        Slicer().slice(SLAB, MEDIUM, cancel=cancel)
    assert len(calls) == 1


@pytest.mark.parametrize("uneven", [{"adaptive": 0.05}, {"first_layer_height": 0.3}, {"heights": [1]}])
def test_uneven_layers_are_refused(slicer, uneven):
    with pytest.raises(InputError, match="one thickness"):
        slicer.slice(SLAB, replace(MEDIUM, **uneven))


@pytest.mark.parametrize(("mouth", "pillars"), [(3, 0), (4.4, 1)])
def test_at_most_a_straight_pillar_goes_through_the_models_own_hole(slicer, mouth, pillars):
    shell = box((-7, -7, 0), (7, 7, 22)) - box((-5, -5, 8), (5, 5, 20))
    stack = slicer.slice(
        mesh_of(shell - Manifold.cylinder(9, mouth / 2, -1, 24).translate((0, 0, -0.5))), MEDIUM
    )
    assert np.count_nonzero(contacts(stack)[:, 2] > LIFT + 8) <= pillars
    assert routing.NOT_REMOVABLE in reasons(stack)


def test_the_rim_of_a_drain_hole_is_held_and_stays_open(slicer):
    stack = slicer.slice(
        mesh_of(Manifold.sphere(8, 48)), replace(MEDIUM, layer_height=0.1, hollow=1.5, drain=3)
    )
    assert len(stack.drilled) == 1 and not faults(slicer, stack) and not reasons(stack)
    assert slicer.check(stack, "cups", pixel=0.05).volume < 5


def test_a_refused_tip_takes_no_other_away(slicer):
    foil = mesh_of(box((0, 0, 0), (8, 8, 0.6)))
    before = contacts(slicer.slice(foil, MEDIUM))
    stack = slicer.slice(foil, replace(MEDIUM, tips=[((*before[0, :2], 0.6),)]))
    assert contacts(stack) == pytest.approx(before) and len(stack.supports.unsupportable) == 1


def test_a_frames_raft_stays_open_and_does_not_suck(slicer):
    stack = slicer.slice(mesh_of(box((0, 0, 0), (30, 30, 2)) - box((2, 2, -1), (28, 28, 3))), MEDIUM)
    assert (stack[0].holes, stack[4].holes) == (0, 1) and stack.supports.raft_volume < 700
    assert slicer.check(stack, "cups", pixel=0.05).volume == 0 and not faults(slicer, stack)


def test_what_is_too_low_or_off_the_screen_says_so(slicer):
    (place,) = slicer.slice(SLAB, replace(MEDIUM, elevation=0.2)).supports.unsupportable
    assert (place.reason, place.area) == (routing.TOO_LOW, pytest.approx(120))
    assert reasons(slicer.slice(SLAB, replace(MEDIUM, support_area=((20, 0), (40, 20))))) == {
        routing.OFF_SCREEN
    }


@pytest.mark.parametrize("height", [0.5, 1])
def test_struts_hold_together_in_thick_layers(slicer, height):
    stack = slicer.slice(mesh_of(Manifold.sphere(5, 32)), replace(MEDIUM, layer_height=height))
    assert "islands" not in faults(slicer, stack)


@pytest.mark.parametrize("turn", [0, 90])
@pytest.mark.parametrize("edge", [9, 9.05])
def test_a_narrow_overlap_carries_its_share(slicer, turn, edge):
    """The top hangs on a thin leg, and on 0.04 mm of a wall that goes on beside it."""
    below = box((5, 0, 0), (edge, 20, 2)) + box((11, 0, 0), (11.6, 0.6, 2)) + box((5, 0, 2), (6, 20, 3))
    table = (below + box((edge - 0.04, 0, 2), (14, 20, 4))).rotate((0, 0, turn))
    assert "overloaded" not in faults(slicer, slicer.slice(mesh_of(table), replace(MEDIUM, supports="none")))


def test_a_part_that_no_cut_meets_is_refused(slicer):
    with pytest.raises(InputError, match=r"too thin to slice: its height is 0\.02 mm"):
        slicer.slice(mesh_of(box((0, 0, 0), (5, 5, 0.02))), MEDIUM)

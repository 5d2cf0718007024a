"""Automatic pins against brute force, and the user's edits."""

import json
import math
from dataclasses import asdict, replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from app.kit import KitOptions, add_pin, automatic_pins, make_kit, move_pin, pin_at, pin_placing, remove_pin
from gpu_pipeline import InputError, Mesh
from tests.app.kit.built import PIN, WALL, have_wall, kit_of, piled, problems_of, shared_pins, stack_of
from tests.shapes import box, circle, loft, rectangle

SPACING = PIN + WALL
# The rules that give joints their pins. test_ends.py has what hiding the ends makes of them.
OPTIONS = KitOptions(pins=PIN, marks=False, hide_ends=False)
BLOCK = box((0, 0, 0), (60, 40, 12))


def pinned(*meshes):
    return make_kit(stack_of(*meshes), OPTIONS)


def free_points(kit, lower, upper):
    """Of a fine grid: those where a hole through both pieces would keep its wall from the outlines."""
    one, other = kit.pieces[lower - 1].shape, kit.pieces[upper - 1].shape
    left, bottom, right, top = one.intersection(other).bounds
    points = np.mgrid[left:right:0.5, bottom:top:0.5].reshape(2, -1).T
    points = points[have_wall(one, points, 0.1)]
    return points[have_wall(other, points, 0.1)]


def assert_sound(kit):
    for piece in kit.pieces:
        assert have_wall(piece.shape, piece.pins).all() and piece.cut.is_valid
        assert all(math.dist(*pair) >= SPACING for pair in combinations(piece.pins, 2))
        assert sorted((one.x, one.y) for one in kit.dowels if piece.number in one.pieces) == list(piece.pins)
    for dowel in kit.dowels:
        pieces = [kit.pieces[number - 1] for number in dowel.pieces]
        assert [piece.layer for piece in pieces] == list(range(dowel.first, dowel.last + 1))
        assert len(pieces) > 1 and dowel.length == pytest.approx(sum(piece.thickness for piece in pieces))


def assert_as_long_as_can_be(kit):
    for dowel in kit.dowels:
        at = dowel.x, dowel.y
        for piece in kit.pieces_in(dowel.first - 1) + kit.pieces_in(dowel.last + 1):
            assert not have_wall(piece.shape, at)[0] or any(
                math.dist(at, pin) < SPACING for pin in piece.pins
            )


def wandering(seed, radii, step):
    """Columns of discs that drift, meet and part."""
    random = np.random.default_rng(seed)
    centres = np.cumsum(random.uniform(-step, step, (7, 3, 2)), axis=0) + np.array([(0, 0), (24, 0), (9, 24)])
    return piled(*([circle(random.uniform(*radii), 12, at) for at in layer] for layer in centres))


@pytest.mark.parametrize("seed", range(4))
def test_two_pieces_share_two_pins_wherever_two_fit(seed):
    kit, roomy = pinned(*wandering(seed, (10, 14), 4)), 0
    assert_sound(kit)
    assert_as_long_as_can_be(kit)
    for piece in kit.pieces:
        for above in piece.above:
            if pdist(free_points(kit, piece.number, above)).max(initial=0) > SPACING + 0.1:
                roomy += 1
                assert len(shared_pins(kit, piece.number, above)) >= 2
    assert roomy >= 6


@pytest.mark.parametrize("seed", range(4))
def test_in_cramped_pieces_a_pin_is_missing_only_where_other_holes_leave_no_room(seed):
    kit, lacking = pinned(*wandering(seed, (5, 8), 3)), 0
    assert_sound(kit)
    assert_as_long_as_can_be(kit)
    for piece in kit.pieces:
        for above in piece.above:
            if len(shared_pins(kit, piece.number, above)) < 2:
                lacking += 1
                holes = np.reshape(piece.pins + kit.pieces[above - 1].pins, (-1, 2))
                assert (cdist(free_points(kit, piece.number, above), holes) < SPACING + 0.1).any(axis=1).all()
    assert lacking and kit.dowels


def staggered(seed):
    """One column of discs, so narrow that the joints of each compete for its room."""
    random = np.random.default_rng(seed)
    centres, least = np.cumsum(random.uniform(-3, 3, (10, 2)), axis=0), random.uniform(5, 9)
    return piled(*([circle(random.uniform(least, least + 3), 16, at)] for at in centres))


@pytest.mark.parametrize("seed", [25, 28, 30, 33])
def test_pins_shift_together_to_make_room_for_one_more(seed, monkeypatch):
    stack = stack_of(*staggered(seed))
    kit = make_kit(stack, OPTIONS)
    assert_sound(kit)
    assert_as_long_as_can_be(kit)
    for pair in pairwise(range(1, 11)):
        points = free_points(kit, *pair)
        assert len(shared_pins(kit, *pair)) >= bool(len(points)) + (
            pdist(points).max(initial=0) > SPACING + 0.1
        )
    monkeypatch.setattr(pin_placing, "make_way", lambda *_: False)
    assert len(problems_of(make_kit(stack, OPTIONS))) > len(problems_of(kit))


def test_a_joint_that_other_holes_leave_short_is_a_problem():
    # Each joint has room for two. The middle bar has none for three in a row, and they can share only one.
    bars = [rectangle(0, 0, 13.2, 7.4)], [rectangle(0, 0, 17.5, 7.4)], [rectangle(4, 0, 17.5, 7.4)]
    kit = pinned(*piled(*bars))
    counts = [len(shared_pins(kit, *pair)) for pair in [(1, 2), (2, 3)]]
    assert sorted(counts) == [1, 2]
    assert problems_of(kit) == [("crowded_joint", 2 + counts.index(1))]


def test_a_block_gets_two_dowels_far_apart_and_clear_of_its_edge():
    kit = pinned(BLOCK)
    assert kit.dowel_lengths() == [(12, 2)]
    assert math.dist(*kit.pieces[0].pins) > 35 and have_wall(kit.pieces[0].shape, kit.pieces[0].pins, 2).all()


def test_a_spire_gets_dowels_through_all_of_it_and_its_base_one_further_out():
    kit = pinned(*piled(*[[circle(60)]] * 2, *[[circle(7, centre=(9, 9))]] * 5))
    assert kit.dowel_lengths() == [(21, 2), (6, 1)] and pdist(shared_pins(kit, 1, 2)).max() > 30


def test_a_leaning_tower_is_pinned_in_relays():
    kit = pinned(loft(rectangle(0, 0, 30, 30), rectangle(60, 0, 90, 30), 0, 60))
    assert_sound(kit)
    assert all(len(shared_pins(kit, *pair)) >= 2 for pair in pairwise(range(1, 21)))
    # A dowel holds at most 7 of the 19 joints, so it takes three relays.
    assert len(kit.dowels) == 6


@pytest.mark.parametrize(("side", "count"), [(6.9, 0), (7.3, 1), (10.5, 1), (11.3, 2)])
def test_a_post_gets_as_many_as_fit(side, count):
    kit = pinned(box((0, 0, 0), (side, side, 6)))
    assert len(kit.dowels) == count
    assert problems_of(kit) == ([] if count else [("no_pin", 1), ("no_pin", 2)])


def test_pinned_halves_that_no_pin_joins_are_a_problem():
    kit = pinned(box((0, 0, 0), (30, 30, 6)), box((26, 0, 6), (56, 30, 12)))
    assert problems_of(kit) == [("unpinned_joint", 3)] and kit.problems.amounts[0] == 120


@pytest.mark.parametrize("settings", [{"first_layer_height": 1}, {"adaptive": 0.6}])
def test_lengths_follow_uneven_layers(settings):
    stack = stack_of(BLOCK, loft(circle(18, centre=(30, 20)), circle(9, centre=(30, 20)), 12, 19), **settings)
    kit = make_kit(stack, OPTIONS)
    assert_sound(kit)
    assert kit.dowel_lengths()[0] == (pytest.approx(stack.boundaries[-1]), 2)
    assert "thicknesses" in kit.warnings[0]


def places(kit):
    return {(dowel.x, dowel.y, dowel.first, dowel.last) for dowel in kit.dowels}


@pytest.mark.parametrize("hide_ends", [False, True])
def test_each_edit_changes_one_pin_and_no_other(hide_ends):
    stack, random, done = stack_of(*wandering(1, (10, 14), 4)), np.random.default_rng(0), 0
    first = kit = make_kit(stack, replace(OPTIONS, hide_ends=hide_ends))
    while done < 12:
        layer, point = int(random.integers(7)), tuple(random.uniform(-10, 35, 2))
        dowel = kit.dowels[random.integers(len(kit.dowels))]
        gone, new = {(dowel.x, dowel.y)}, {point}
        try:
            if done % 3 == 0:
                options, gone = add_pin(kit, layer, point), set()
            elif done % 3 == 1:
                options = move_pin(kit, dowel, layer, point)
            else:
                options, new = remove_pin(kit, dowel), set()
        except InputError:
            continue
        # As a project stores them.
        after = make_kit(stack, KitOptions(**json.loads(json.dumps(asdict(options)))))
        assert_sound(after)
        assert {one[:2] for one in places(after)} == {one[:2] for one in places(kit)} - gone | new
        assert {one for one in after.dowels if one.added is None} <= set(kit.dowels)
        assert not new or pin_at(after, layer, point).added is not None
        kit, done = after, done + 1
    assert make_kit(stack, automatic_pins(kit.options)).dowels == first.dowels


def test_a_pin_is_refused_where_there_is_no_room():
    meshes = BLOCK, box((50, 0, 12), (90, 40, 15))
    kit = pinned(*meshes)
    x, y = kit.pieces[0].pins[0]
    for layer, point, words in [
        (0, (70, 20), "no piece here in layer 1"),
        (0, (3, 20), "edge of piece 1.* 3.5 mm"),
        (0, (x, y + math.copysign(5, 20 - y)), "another pin.* 5.5 mm"),
        (4, (80, 20), "hold piece 5 to nothing"),
        (0, (math.nan, 0), "finite"),
    ]:
        with pytest.raises(InputError, match=words):
            add_pin(kit, layer, point)
    with pytest.raises(InputError, match="diameter"):
        add_pin(kit_of(*meshes), 0, (30, 20))
    assert pin_at(kit, 0, (x + 2.5, y)) is None and pin_at(kit, 0, (x + 2.5, y), 1).x == x


def test_removing_every_pin_is_a_problem_and_removing_an_added_one_leaves_no_edit():
    stack = stack_of(BLOCK)
    kit = make_kit(stack, add_pin(make_kit(stack, OPTIONS), 1, (30, 20)))
    assert remove_pin(kit, pin_at(kit, 3, (30, 20))) == OPTIONS
    while kit.dowels:
        kit = make_kit(stack, remove_pin(kit, kit.dowels[0]))
    assert problems_of(kit) == [("no_pin", number) for number in (1, 2, 3, 4)]


def test_edits_outlast_other_layers_and_follow_a_model_that_is_moved_or_scaled():
    kit = make_kit(stack_of(BLOCK), OPTIONS)
    kept, options = kit.dowels[1], move_pin(kit, kit.dowels[0], 3, (30, 20))
    assert places(make_kit(stack_of(BLOCK, layer_height=2), options)) == {
        (kept.x, kept.y, 0, 5),
        (30, 20, 0, 5),
    }
    moved = make_kit(stack_of(Mesh(BLOCK.vertices + np.array([100, 7, 0]), BLOCK.faces)), options)
    assert len(moved.dowels) == 2 and pin_at(moved, 0, (130, 27)).added == 0
    assert pin_at(make_kit(stack_of(BLOCK, scale=2), options), 7, (60, 40)).added == 0
    assert pin_at(make_kit(stack_of(box((0, 0, 0), (99, 40, 12))), options), 0, (30, 20)).added == 0


def test_an_added_pin_displaces_an_automatic_one_and_is_reported_when_it_has_no_room():
    stack = stack_of(BLOCK)
    old = make_kit(stack, OPTIONS).dowels[0]
    kit = make_kit(stack, replace(OPTIONS, added_pins=((old.x + 1, old.y, 4), (200, 0, 4))))
    assert_sound(kit)
    assert len(kit.dowels) == 2 and pin_at(kit, 0, (old.x, old.y)).added == 0
    assert problems_of(kit) == [("lost_pin", None)] and kit.problems.firsts[0] == 1
    after = make_kit(stack, remove_pin(kit, pin_at(kit, 0, (old.x, old.y))))
    assert len(after.dowels) == 1 and not problems_of(after)

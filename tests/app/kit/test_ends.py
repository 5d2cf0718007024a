"""The ends of dowels: hidden where a piece can cover them, and listed where none can."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import shapely
from manifold3d import CrossSection, Manifold
from scipy.cluster.hierarchy import DisjointSet

from app.kit import KitOptions, add_pin, make_kit, pin_at, remove_pin
from app.kit.drawing import kit_drawing
from app.kit.pin_preview import preview_pins
from gpu_pipeline import CancelToken
from tests.app.kit.built import PIN, kit_of, piled, problems_of, shared_pins, stack_of
from tests.app.kit.test_pins import assert_sound, staggered, wandering
from tests.shapes import box, circle, inside_out, loft, rectangle

OPTIONS = KitOptions(pins=PIN)
BLOCK = box((0, 0, 0), (60, 40, 12))


def listed_ends(kit):
    exposed = kit.problems.of_kind("exposed_dowel")
    return dict(zip(map(tuple, exposed.places.tolist()), exposed.amounts.tolist(), strict=True))


def lids_of(kit):
    return [piece.number for piece in kit.pieces if piece.is_lid]


def measured_ends(kit):
    """By manifold3d, on the pieces as solids: the area of each end that has no wood beyond it."""
    pieces = []
    for piece in kit.pieces:
        rings = [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(piece.shape)]
        pieces.append(CrossSection.even_odd(rings).extrude(3).translate([0, 0, 3 * piece.layer]))
    wood, ends = sum(pieces, Manifold()), {}
    for dowel in kit.dowels:
        for z, beyond in (3 * dowel.first, -1.5), (3 * dowel.last + 3, 0.5):
            probe = Manifold.cylinder(1, PIN / 2, PIN / 2, 256)
            area = (probe.translate([dowel.x, dowel.y, z + beyond]) - wood).volume()
            if z > 0:
                ends[dowel.x, dowel.y, z] = area
    return ends


def groups_of(kit):
    groups = DisjointSet(piece.number for piece in kit.pieces)
    for dowel in kit.dowels:
        for number in dowel.pieces:
            groups.merge(dowel.pieces[0], number)
    return groups


@pytest.mark.parametrize("seed", range(12))
def test_every_end_that_shows_is_listed_and_hiding_parts_nothing(seed):
    meshes = (wandering(seed, (10, 14), 4), wandering(seed, (5, 9), 3), staggered(seed))[seed % 3]
    stack = stack_of(*meshes)
    kit, through = (make_kit(stack, replace(OPTIONS, hide_ends=hides)) for hides in (True, False))
    assert_sound(kit)
    for one in kit, through:
        listed, measured = listed_ends(one), measured_ends(one)
        assert {at for at, area in measured.items() if area > 0.01} <= listed.keys()
        assert listed == pytest.approx({at: measured[at] for at in listed}, abs=0.01)
        assert all(measured[at] > 0 for at in listed)
    assert len(listed_ends(kit)) < len(listed_ends(through))

    groups = groups_of(kit)
    for group in groups_of(through).subsets():
        assert len({groups[number] for number in group.difference(lids_of(kit))}) == 1
    assert not any(kit.pieces[number - 1].pins for number in lids_of(kit))
    assert not Counter(problems_of(kit)) - Counter(problems_of(through))
    # A joint that keeps a hidden pin has no use for one that shows, unless it lacks a guide.
    for x, y, z in listed_ends(kit):
        dowel = next(
            one for one in kit.dowels if (one.x, one.y) == (x, y) and z / 3 in (one.first, one.last + 1)
        )
        lower, upper = dowel.pieces[:2] if z == 3 * dowel.first else dowel.pieces[-2:]
        hidden = [
            at
            for at in shared_pins(kit, lower, upper)
            if not any((*at, 3 * (kit.pieces[lower - 1].layer + step)) in listed_ends(kit) for step in (0, 2))
        ]
        shapes = [kit.pieces[number - 1].shape for number in (lower, upper)]
        guide = shapes[1].boundary.intersection(shapes[0]).length
        assert not hidden or (len(hidden) == 1 and guide < min(one.exterior.length for one in shapes) / 4)


def test_the_top_of_a_block_is_a_lid_and_no_problem():
    kit = kit_of(BLOCK, pins=PIN)
    assert kit.dowel_lengths() == [(9, 2)] and lids_of(kit) == [4] and not kit.problems


def test_without_marks_a_lid_is_listed_as_unpinned():
    assert problems_of(kit_of(BLOCK, pins=PIN, marks=False)) == [("no_pin", 4)]


def test_dowels_that_are_to_run_through_are_listed_and_drawn():
    kit = kit_of(BLOCK, pins=PIN, hide_ends=False)
    assert kit.dowel_lengths() == [(12, 2)] and not lids_of(kit)
    assert listed_ends(kit) == pytest.approx({(*at, 12): 4 * np.pi for at in kit.pieces[3].pins}, abs=0.01)
    assert sorted(kit_drawing(kit, CancelToken()).bare_ends) == [
        (*at, PIN, 3, True) for at in kit.pieces[3].pins
    ]


def test_pins_move_under_cover_before_a_joint_gives_one_up():
    kit = kit_of(*piled(*[[rectangle(0, 0, 90, 60)]] * 2, *[[rectangle(30, 15, 60, 45)]] * 3), pins=PIN)
    assert lids_of(kit) == [5] and not kit.problems
    assert all(len(shared_pins(kit, lower, lower + 1)) >= 2 for lower in (1, 2, 3))


@pytest.mark.parametrize(
    ("layers", "heights"),
    [
        ([[circle(20)]] * 2, [6, 6]),
        ([*[[circle(10)]] * 3, [circle(30)]], [12, 12]),
        ([*[[circle(10), circle(10, centre=(40, 0))]] * 3, [rectangle(-10, -9, 50, 9)]], [12] * 4),
    ],
    ids=["the only joint", "a table top with no guide", "the only bond of two posts"],
)
def test_a_piece_that_needs_its_pins_keeps_them(layers, heights):
    kit = kit_of(*piled(*layers), pins=PIN)
    assert not lids_of(kit) and not problems_of(kit) and [z for *_, z in listed_ends(kit)] == heights


def test_a_piece_across_posts_on_one_base_is_a_lid():
    bar, posts = [rectangle(0, 0, 60, 20)], [rectangle(0, 0, 20, 20), rectangle(40, 0, 60, 20)]
    kit = kit_of(*piled(bar, posts, posts, bar), pins=PIN)
    assert lids_of(kit) == [6] and not kit.problems


def test_a_piece_that_hangs_with_no_guide_keeps_its_pins_and_they_show_below():
    post, knob = rectangle(0, 0, 20, 20), circle(9, centre=(60, 10))
    kit = kit_of(*piled([post], [post, knob], *[[rectangle(0, -5, 80, 25)]] * 3), pins=PIN)
    assert list(listed_ends(kit)) == [(*at, 3) for at in kit.pieces[2].pins] != []
    assert [end.is_top for end in kit_drawing(kit, CancelToken()).bare_ends] == [False, False]


@pytest.mark.parametrize(("top", "shows"), [(12, False), (15, True)], ids=["sealed", "open"])
def test_an_end_in_a_sealed_cavity_does_not_show(top, shows):
    stack = stack_of(box((0, 0, 0), (40, 40, 15)), inside_out(box((3, 3, 6), (37, 37, top))))
    kit = make_kit(stack, OPTIONS)
    assert kit.dowel_lengths() == [(6, 2)] and len(listed_ends(kit)) == 2 * shows


def test_a_limb_that_leans_keeps_its_pins_but_for_its_tips():
    kit = kit_of(loft(rectangle(0, 0, 13, 13), rectangle(50, 0, 63, 13), 0, 30), pins=PIN)
    assert lids_of(kit) == [1, 2, 9, 10] and listed_ends(kit)
    assert all(shared_pins(kit, lower, lower + 1) for lower in range(3, 8))


@pytest.mark.parametrize(("layer", "last"), [(0, 2), (2, 2), (3, 3)])
def test_an_added_pin_stops_under_the_lid_unless_it_is_put_there(layer, last):
    before = make_kit(stack := stack_of(BLOCK), OPTIONS)
    kit = make_kit(stack, options := add_pin(before, layer, (30, 20)))
    dowel = pin_at(kit, 0, (30, 20))
    assert (dowel.first, dowel.last) == (0, last) and dowel in preview_pins(before, options).dowels
    assert (lids_of(kit), list(listed_ends(kit))) == (([], [(30, 20, 12)]) if last == 3 else ([4], []))


def test_a_lid_on_pieces_with_no_pins_is_unpinned_too():
    kit = make_kit(stack := stack_of(BLOCK), OPTIONS)
    while kit.dowels:
        kit = make_kit(stack, remove_pin(kit, kit.dowels[0]))
    assert not lids_of(kit) and problems_of(kit) == [("no_pin", number) for number in (1, 2, 3, 4)]


def test_many_posts_on_one_base_are_each_pinned_under_a_lid():
    """Enough for the base to be looked up by place."""
    posts = [rectangle(x, y, x + 12, y + 12) for x in range(2, 80, 16) for y in range(2, 80, 16)]
    kit = kit_of(*piled([rectangle(0, 0, 80, 80)], posts, posts), pins=PIN)
    assert_sound(kit)
    assert kit.dowel_lengths() == [(6, 50)] and lids_of(kit) == list(range(27, 52)) and not kit.problems

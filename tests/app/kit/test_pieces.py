"""Pieces, their order and what they touch, their kerf, and their problems."""

import subprocess
import sys

import numpy as np
import pytest
import shapely

from app.kit import KitOptions, make_kit
from app.problems import KINDS, Located, ProblemTable
from app.problems.wording import problem_cells, problem_text
from gpu_pipeline import CancelledError, CancelToken, InputError
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_transfers import taken_up
from gpu_pipeline.operations.touching import find_graph
from tests.app.kit.built import flat_kit, kit_of, piled, problems_of, stack_of
from tests.shapes import box, circle, inside_out, loft, prism, rectangle, sheet, turned, without_faces

SQUARE = rectangle(0, 0, 30, 30)
GATE = piled(*[[rectangle(40, 0, 60, 20), rectangle(0, 0, 20, 20)]] * 2, [rectangle(0, 0, 60, 20)])


def test_pieces_are_numbered_bottom_up_and_know_what_they_touch():
    kit = kit_of(*GATE)
    assert [(one.number, one.layer, one.shape.bounds[0], one.below, one.above) for one in kit.pieces] == [
        (1, 0, 0, (), (3,)),
        (2, 0, 40, (), (4,)),
        (3, 1, 0, (1,), (5,)),
        (4, 1, 40, (2,), (5,)),
        (5, 2, 0, (3, 4), ()),
    ]
    assert not kit.problems and not kit.warnings and not kit.dowels


def test_resin_supports_make_no_pieces():
    stack = stack_of(prism(SQUARE, 0, 6), layer_height=1, supports="medium")
    assert stack.supports.tips
    assert [piece.shape.area for piece in make_kit(stack, KitOptions()).pieces] == pytest.approx([900] * 6)


def test_what_touches_what_is_as_in_the_engine():
    random = np.random.default_rng(3)
    corners = random.integers(0, 8, (8, 6, 2)) * 5
    stack = stack_of(*piled(*([rectangle(*at, *(at + 10)) for at in layer] for layer in corners)))
    pieces, job = make_kit(stack, KitOptions()).pieces, Call("graph", stack.settings, None, None)
    links = find_graph(job, stack._grid, taken_up(job, stack._rings)).links.T.tolist()
    assert len(links) > 10
    assert sorted([one.ring, pieces[number - 1].ring] for one in pieces for number in one.above) == links


def test_all_engines_give_the_same_kit():
    meshes = (
        loft(circle(30), turned(circle(9, centre=(8, 0)), 20), 0, 24),
        inside_out(box((-3, -3, 0), (3, 3, 9))),
    )
    stacks = [stack_of(*meshes, engine=engine) for engine in ("gpu", "hybrid", "cpu")]
    assert [(one.engine, len(one.fallbacks)) for one in stacks] == [("gpu", 0), ("hybrid", 0), ("cpu", 0)]
    first, *others = (make_kit(stack, KitOptions(pins=4, kerf=0.2)) for stack in stacks)
    for kit in others:
        assert kit.dowels == first.dowels != ()
        for one, other in zip(kit.pieces, first.pieces, strict=True):
            assert one.cut == other.cut and np.array_equal(np.vstack(one.strokes), np.vstack(other.strokes))


@pytest.mark.parametrize("kerf", [0, 0.2, 1])
def test_what_the_beam_leaves_has_the_true_size_and_sharp_corners(kerf):
    wedge = np.array([(0, 0), (90, 20), (0, 40)])
    kit = kit_of(prism(wedge, 0, 6), inside_out(prism(circle(5, 64, (25, 20)), 0, 6)), pins=4, kerf=kerf)
    for piece in kit.pieces:
        left = piece.cut.difference(piece.cut.boundary.buffer(kerf / 2, quad_segs=32))
        holes = [shapely.Point(at).buffer(2, quad_segs=32) for at in piece.pins]
        wanted = shapely.Polygon(wedge, [circle(5, 64, (25, 20)), *(hole.exterior for hole in holes)])
        assert len(holes) == 2 and left.boundary.hausdorff_distance(wanted.boundary) < 0.02
        assert piece.cut.exterior.is_ccw and not any(hole.is_ccw for hole in piece.cut.interiors)
    assert not problems_of(kit)


@pytest.mark.parametrize(
    ("holes", "area"),
    [
        ([circle(0.1, centre=(9, 9))], 0.031),
        ([rectangle(5, 9, 15, 9.3)], 3),
        ([rectangle(20, 9, 30, 9.3)], 3),
        ([rectangle(5, 5, 9, 9), rectangle(9, 7, 9.2, 7.2), rectangle(9.2, 5, 13, 9)], 0.03),
        ([rectangle(5, 9, 15, 9.6), rectangle(20, 9, 30, 9.6)], None),
    ],
)
def test_holes_and_slots_narrower_than_the_kerf_are_problems(holes, area):
    rings = SQUARE, *(hole[::-1] for hole in holes)
    slots = flat_kit(*rings, kerf=0.5).problems.of_kind("narrow_slot")
    assert slots.amounts.tolist() == ([pytest.approx(area, rel=0.4)] if area else [])
    assert shapely.contains_xy(shapely.union_all([*map(shapely.Polygon, holes)]), *slots.places.T[:2]).all()
    assert not flat_kit(*rings).problems.of_kind("narrow_slot")


@pytest.mark.parametrize("kerf", [0, 0.3])
def test_a_hole_that_touches_its_outline_is_cut_and_called_thin(kerf):
    kit = flat_kit(SQUARE, [(15, 0), (10, 10), (20, 10)], kerf=kerf)
    (piece,) = kit.pieces
    assert piece.cut.is_valid and len(piece.cut.interiors) == 1 and piece.shape.area == 850
    assert problems_of(kit) == [("thin_piece", 1)]
    assert kit.problems.places[0, :2] == pytest.approx((15, 0), abs=0.6)


@pytest.mark.parametrize(
    ("rings", "kind", "place"),
    [
        ([rectangle(0, 0, 2, 2)], "small_piece", (1, 1)),
        ([rectangle(0, 0, 0.1, 0.1)], "small_piece", (0, 0)),
        ([rectangle(0, 0, 20, 0.8)], "thin_piece", (10, 0.4)),
        ([SQUARE, rectangle(30, 9, 40, 9.5)], "thin_piece", (35, 9)),
        ([SQUARE, rectangle(30, 9, 34, 9.9), rectangle(34, 0, 40, 30)], "thin_piece", (32, 9.5)),
        ([SQUARE, rectangle(30, 9, 30.1, 9.9), rectangle(30.1, 0, 40, 30)], "thin_piece", (30, 9.5)),
        ([SQUARE, circle(5, centre=(15, 5.5))[::-1]], "thin_piece", (15, 0)),
        ([SQUARE, circle(5, centre=(15, 6))[::-1]], None, None),
        ([rectangle(0, 0, 20, 1)], None, None),
        ([[(0, 0), (60, 10), (0, 20)]], None, None),
    ],
)
def test_small_and_thin(rings, kind, place):
    kit = flat_kit(*rings)
    assert problems_of(kit) == ([(kind, 1)] if kind else [])
    assert not kit.problems.is_small(1000).any()
    if kind:
        assert kit.problems.places[0, :2] == pytest.approx(place, abs=0.6)


def test_without_the_small_pieces_the_rest_is_judged_afresh():
    meshes = piled([SQUARE], [SQUARE], [rectangle(9, 9, 11, 11)], [SQUARE])
    whole, fewer = (kit_of(*meshes, pins=4, leave_out_small=choice) for choice in (False, True))
    assert problems_of(whole) == [("small_piece", 3), ("no_pin", 4), ("no_pin", 3)] and whole.pieces[1].guide
    assert [piece.layer for piece in fewer.pieces] == [0, 1, 3] and not fewer.pieces[1].guide
    assert problems_of(fewer) == [("loose_piece", 3)]
    assert [(layer, shape.area) for layer, shape in fewer.left_out] == [(2, 4)]
    assert "1 small piece" in fewer.warnings[0] and "no piece in layer 3" in fewer.warnings[1]


def test_pieces_that_meet_only_along_an_edge_and_floating_groups_are_loose():
    beside, far = rectangle(30, 0, 40, 30), rectangle(60, 0, 70, 9)
    kit = kit_of(*piled([SQUARE], [SQUARE, far], [beside, far]))
    assert [(one["kind"], one["piece"], one["first"], one["last"]) for one in kit.problems.records()] == [
        ("loose_piece", 4, 2, 2),
        ("loose_piece", 3, 1, 2),
    ]


def test_problems_join_the_one_table_after_the_others_and_name_their_piece():
    own = flat_kit(SQUARE, rectangle(40, 0, 41, 1)).problems
    cup = ProblemTable.of(
        "cup", firsts=[0], lasts=[0], worsts=[0], amounts=[1], places=[0] * 3, boxes=[0] * 4
    )
    table = Located.joined([Located(own), Located(cup)]).table
    assert [list(KINDS)[kind] for kind in table.kinds] == ["cup", "small_piece"]
    assert problem_cells(table, 1) == ("Small piece 2", "1 mm²", "1") and "Piece 2," in problem_text(table, 1)
    assert "piece" not in table.records()[0]


def test_a_kit_of_a_broken_mesh_says_so():
    holed = without_faces(box((0, 0, 0), (30, 30, 6)), 0, 4)
    kit = kit_of(holed, box((40, 0, 0), (41, 1, 3)))
    assert "partly guessed in layers 1-2" in kit.warnings[0] and "30 mm" in kit.warnings[0]
    assert kit.problems.in_doubt.all() and kit.problems
    stack = stack_of(box((0, 0, 0), (30, 30, 9)), sheet([(50, 0), (90, 0), (90, 9)], 0, 3))
    assert "stayed open in layer 1" in make_kit(stack, KitOptions()).warnings[0]


def test_one_layer_and_none():
    one = flat_kit(SQUARE, rectangle(40, 0, 70, 30), pins=4)
    assert len(one.pieces) == 2 and not one.dowels and not one.problems
    none = flat_kit(rectangle(0, 0, 1, 1), pins=4, leave_out_small=True)
    assert not none.pieces and "no pieces" in none.warnings[-1]


def test_progress_rises_and_any_step_can_be_cancelled():
    class Fuse(CancelToken):
        def __init__(self, steps):
            super().__init__()
            self.steps = steps

        @property
        def cancelled(self):
            self.steps -= 1
            return self.steps < 0

    stack, options, shares, long = stack_of(*GATE), KitOptions(pins=4), [], Fuse(10_000)
    make_kit(stack, options, progress=shares.append, cancel=long)
    assert shares == sorted(shares) and shares[-1] == 1 and len(shares) > 5
    for steps in range(0, 10_000 - long.steps, 7):
        with pytest.raises(CancelledError):
            make_kit(stack, options, cancel=Fuse(steps))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"kerf": -1}, "kerf must not be negative"),
        ({"pins": 0}, "pins must be greater than zero"),
        ({"pins": 1, "kerf": 1}, "wider than the kerf"),
        ({"sheet": (300, float("nan"))}, "height must be a finite"),
        ({"sheet": (300, 10)}, "leaves nothing"),
        ({"added_pins": [(1, 2)]}, "three numbers"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        KitOptions(**options)


def test_the_options_come_without_shapely():
    subprocess.run(
        [sys.executable, "-c", "import app.kit, sys; assert 'shapely' not in sys.modules"], check=True
    )

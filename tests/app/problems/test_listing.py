"""Each kind of problem, with the rings and lines that show it."""

from dataclasses import replace

import numpy as np
import pytest

from app.problems import (
    KINDS,
    Located,
    RimLoops,
    check_problems,
    empty_problems,
    hole_problems,
    layer_problems,
    list_problems,
)
from app.problems.wording import problem_text
from gpu_pipeline import CancelledError, CancelToken, Fallback, Mesh, Settings, toolkit
from tests.gpu_pipeline.crowds import SPOT, fan, mesh_of
from tests.gpu_pipeline.expectations import made_by
from tests.shapes import box, circle, loft, sheet, without_faces

SETTINGS = Settings(layer_height=1)
CHECKED = replace(SETTINGS, check=True)
POST = box((-9, 0, 0), (-5, 4, 8))
PART = Mesh.joined(
    [
        # A gate, a short shelf and a long one, a fin, and a block afloat above an empty layer.
        *(box((x, 0, 0), (x + 2, 4, 2)) for x in (0, 12)),
        box((0, 0, 2), (14, 4, 3)),
        box((-2, 0, 1), (0, 4, 2)),
        box((14, 0, 2), (20, 4, 3)),
        box((0, 9, 0), (5, 9.2, 3)),
        box((30, 0, 4), (31, 1, 5)),
    ]
)


def briefly(records):
    return [(one["kind"], one["first"], one["last"], round(one["amount"], 2)) for one in records]


@pytest.mark.parametrize("engine", list(toolkit.ENGINE_NAMES))
def test_kinds_come_in_order_and_the_larger_first(slicer, engine):
    stack = made_by(engine, slicer.slice(PART, replace(CHECKED, engine=engine)))
    records = list_problems(slicer, stack, PART)
    assert briefly(records) == [
        ("island", 4, 4, 1),
        ("overhang", 2, 2, 20),
        ("overhang", 1, 1, 4),
        ("overhang", 4, 4, 1),
        ("bridge", 2, 2, 32),
        ("thin_wall", 0, 2, 3),
        ("empty", 3, 3, 1),
    ]
    common = {"kind", "first", "last", "worst", "amount", "place"}
    assert [{name: one[name] for name in one.keys() - common} for one in records if one.keys() != common] == [
        {"span": pytest.approx(10)}
    ]
    assert [records[row]["place"] for row in (0, 4, 6)] == [[30.5, 0.5, 4.5], [7, 2, 2.5], [30.5, 0.5, 3.5]]
    assert briefly(list_problems(None, stack)) == briefly(records)


def test_without_checks_a_sound_mesh_has_no_problem(slicer):
    assert list_problems(slicer, slicer.slice(PART, SETTINGS), PART) == []


def test_joining_keeps_each_ring_and_line_with_its_problem(slicer):
    mesh, cancel = Mesh.joined([PART, sheet([(40, 0), (60, 0), (60, 9)], 0, 2)]), CancelToken()
    stack = slicer.slice(mesh, CHECKED)
    parts = [check_problems(slicer, stack, kind, flagged, cancel) for kind, flagged in stack.checks.items()]
    parts += [empty_problems(stack), hole_problems(stack, RimLoops.of(mesh, cancel))]
    found = Located.joined([*parts, layer_problems(stack, cancel)])
    table, names = found.table, np.array(list(KINDS))
    drawn = [stack.checks[kind] for kind in ("overhangs", "thin_walls", "islands")]
    assert [flagged for flagged, _ in found.regions] == drawn
    areas = sum(np.bincount(rows, flagged.ring_areas, len(table)) for flagged, rows in found.regions)
    assert areas == pytest.approx(
        table.amounts * np.array([KINDS[name].unit == "mm²" for name in names])[table.kinds]
    )
    lengths = np.bincount(found.row_of_line, np.linalg.norm(np.diff(found.lines, axis=1)[:, 0], axis=1))
    assert list(zip(names[table.kinds], lengths, strict=False)) == [("left_open", 58), ("hole", 62)]


def test_a_hole_has_its_rim_and_the_layers_that_meet_it(slicer):
    # One lacks a wall, and the other a lid, which no layer meets.
    mesh = Mesh.joined(
        [without_faces(box((0, 0, 2), (4, 4, 5)), 0, 4), without_faces(box((9, 0, 0), (11, 2, 7)), 10, 11)]
    )
    wall, lid = list_problems(slicer, slicer.slice(mesh, SETTINGS), mesh)
    assert wall == {"kind": "hole", "first": 2, "last": 4, "worst": 3, "amount": 14, "place": [2, 0, 3.5]}
    assert lid == {"kind": "hole", "first": 6, "last": 6, "worst": 6, "amount": 8, "place": [10, 1, 7]}


def test_a_sheet_is_one_contour_left_open_and_is_worst_where_it_is_longest(slicer):
    cone = loft(circle(20, 8), circle(24, 8), 0, 4)
    flared = Mesh(cone.vertices, cone.faces[[0, 8]])
    mesh = Mesh.joined([POST, flared, sheet([(0, -40), (30, -40)], 5, 7)])
    records = list_problems(slicer, slicer.slice(mesh, SETTINGS))
    assert briefly(records) == [("left_open", 0, 3, 4), ("left_open", 5, 6, 2)]
    assert (records[0]["worst"], records[1]["place"]) == (3, [15, -40, 5.5])


def test_layers_that_the_gpu_gave_up_make_one_problem_for_each_run(slicer):
    crowded = Fallback("budget", "Too crowded.", np.array([(1.0, 2.0), (3.0, 4.0)]))
    fallbacks = {0: Fallback("capacity", "Too large."), 2: Fallback("open", "Open."), 3: crowded, 4: crowded}
    records = list_problems(slicer, replace(slicer.slice(POST, SETTINGS), fallbacks=fallbacks))
    assert briefly(records) == [("gave_up", 3, 4, 2), ("gave_up", 0, 0, 1)]
    assert [one["place"] for one in records] == [[2, 3, 3.5], [-7, 2, 0.5]]


def test_the_problem_of_a_crowded_layer_has_its_place_and_number_though_it_is_open_too(slicer):
    mesh = Mesh.joined([mesh_of(fan()), without_faces(box((40, 0, 0), (42, 2, 1)), 0, 4)])
    table = layer_problems(slicer.slice(mesh, SETTINGS), CancelToken()).table
    assert table.places.tolist() == [[*SPOT, 0.5]]
    assert "work budget allows 4,096" in problem_text(table, 0)


def test_what_rests_on_an_open_layer_is_in_doubt(slicer):
    torn, afloat = without_faces(box((0, 0, 0), (9, 9, 1)), 0, 4), box((20, 0, 4), (22, 2, 5))
    mesh = Mesh.joined([POST, torn, box((0, 0, 1), (9, 9, 2)), afloat])
    records = list_problems(slicer, slicer.slice(mesh, replace(CHECKED, max_gap=1)))
    islands = [(one["first"], one.get("in_doubt")) for one in records if one["kind"] == "island"]
    assert islands == [(1, True), (4, None)]


def test_listing_can_be_cancelled(slicer):
    stack, cancel = slicer.slice(PART, CHECKED), CancelToken()
    cancel.cancel()
    with pytest.raises(CancelledError):
        list_problems(slicer, stack, cancel=cancel)

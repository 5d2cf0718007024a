"""Listing a result's problems, and choosing among them."""

import pytest

from app.printers import load_printer
from app.ui.descriptions import checks_text, problems_hint
from app.writers import ExportOptions
from tests.pictures import block, post_with_shelves, save, without_right_wall

LARGE, MIDDLE = ("Overhang", "80 mm²", "7"), ("Overhang", "30 mm²", "3")


@pytest.fixture
def shelves(document, tmp_path):
    document.edit.change_checks(kinds=frozenset({"overhangs"}))
    document.load(save(tmp_path / "shelves.stl", *post_with_shelves()))
    return document


def test_the_worst_kind_comes_first_and_stepping_wraps(document, tmp_path):
    shapes = [without_right_wall(block((0, 0, 0), (9, 5, 3))), block((0, 0, 5), (9, 5, 8))]
    document.edit.change_checks(kinds=frozenset({"islands", "empty", "added", "removed"}))
    document.load(save(tmp_path / "apart.stl", *shapes))
    assert document.listed() == [
        ("Hole", "16 mm", "1–3"),
        ("Island", "45 mm²", "6"),
        ("Empty", "2 layers", "4–5"),
    ]
    problems = document.problems
    assert [problems.neighbour(1), problems.neighbour(-1)] == [0, 2]
    problems.select(2)
    assert [problems.neighbour(1), problems.neighbour(-1)] == [0, 1]


def test_an_island_above_a_flagged_layer_is_in_doubt(document, tmp_path):
    shapes = [without_right_wall(block((0, 0, 0), (30, 30, 1))), block((0, 0, 1), (30, 30, 3))]
    document.edit.change_checks(kinds=frozenset({"islands"}))
    document.edit.change_settings(max_gap=1)
    document.load(save(tmp_path / "torn.stl", *shapes))
    assert [cells[0] for cells in document.listed()] == ["Left open", "Hole", "Island"]
    assert document.problems.table.in_doubt.tolist() == [False, False, True]
    assert "layer below" in checks_text(document.steps.checks, document.result.stack[1])
    assert checks_text(document.steps.checks, document.result.stack[2]) is None


def test_what_is_folded_is_counted_and_neither_painted_nor_selected(shelves):
    problems = shelves.problems
    assert (shelves.listed(), problems.folded) == ([LARGE, MIDDLE], 1)
    problems.select(1)
    problems.fold_below(50)
    assert (problems.is_shown.tolist(), problems.folded, problems.selected) == ([True, False, False], 2, None)
    problems.fold_below(0)
    assert (shelves.listed()[2], problems.folded) == (("Overhang", "0.09 mm²", "11"), 0)


def test_the_selection_stays_on_its_problem_when_others_arrive_or_are_sorted(document, tmp_path):
    document.edit.change_checks(kinds=frozenset({"overhangs"}))
    document.load(save(tmp_path / "shelves.stl", *post_with_shelves(), block((30, 0, 4), (31, 1, 5))))
    problems = document.problems
    problems.select(1)
    document.edit.change_checks(kinds=frozenset({"overhangs", "islands"}))
    document.settle()
    assert (problems.position, document.listed()[2]) == (2, MIDDLE)
    problems.sort("firsts", descending=False)
    assert (problems.position, document.listed()[0]) == (0, MIDDLE)


def test_a_new_result_never_shows_the_problems_of_the_last(shelves):
    old = shelves.result
    shelves.edit.change_settings(layer_height=0.5)
    while shelves.result is old:
        shelves.mail.get(timeout=120)()
    assert (shelves.listed(), shelves.problems.paint) == ([], None)
    assert problems_hint(shelves) == "Checking overhangs…"
    shelves.cancel()
    shelves.settle()
    assert problems_hint(shelves).startswith("Not checked: overhangs")


def test_none_are_found_only_once_the_mesh_has_been_inspected(document, tmp_path):
    document.steps.may_run["mesh"] = lambda: False
    document.load(save(tmp_path / "brick.stl", block((0, 0, 0), (9, 5, 3))))
    assert problems_hint(document) == "Looking…"
    del document.steps.may_run["mesh"]
    document.steps.start()
    document.settle()
    assert problems_hint(document).startswith("None found")


def test_none_found_does_not_vouch_for_a_print_whose_hold_is_not_checked(document, tmp_path):
    document.load(save(tmp_path / "brick.stl", block((0, 0, 0), (9, 5, 3))))
    document.printing.choose(load_printer("mars-5"))
    kinds = frozenset({"islands", "traps", "cups"})
    for more, is_plain in (((), False), (("unsupported", "overloaded"), True)):
        document.edit.change_checks(kinds=kinds.union(more))
        document.settle()
        assert (problems_hint(document) == "None found.") == is_plain


def test_a_filter_outlasts_an_edit_but_not_its_model(shelves, tmp_path):
    shelves.problems.show_only("island")
    shelves.edit.change_settings(layer_height=0.5)
    shelves.settle()
    assert (shelves.problems.only_kind, shelves.listed()) == ("island", [])
    shelves.load(save(tmp_path / "next.stl", *post_with_shelves()))
    assert shelves.problems.only_kind is None and shelves.listed()


def test_a_cancelled_check_that_an_export_has_run_is_listed(document, tmp_path):
    document.load(save(tmp_path / "shelves.stl", *post_with_shelves()))
    document.edit.change_checks(kinds=frozenset({"overhangs"}))
    document.cancel()
    document.settle()
    assert "Not checked" in problems_hint(document)
    document.exporting.start(tmp_path / "out.json", ExportOptions())
    document.settle()
    assert (problems_hint(document), document.listed()) == (None, [LARGE, MIDDLE])

"""The table of problems, and how it keeps in step with the views."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from app.job import findings
from app.problems import KINDS, Located, ProblemTable
from app.problems.kinds import KIT_KINDS
from app.ui.panels import problem_table
from app.ui.widgets import theme
from tests.pictures import block, matches, post_with_shelves, save, without_right_wall

Key = Qt.Key
ISLAND, LARGE, MIDDLE = ("Island", "4 mm²", "5"), ("Overhang", "80 mm²", "7"), ("Overhang", "30 mm²", "3")
UNDER_ISLAND = ("Overhang", "4 mm²", "5")


@pytest.fixture
def user(launch, tmp_path):
    user = launch(save(tmp_path / "shelves.stl", *post_with_shelves(), block((-9, 0, 4), (-7, 2, 5))))
    user.window.commands["dark"].trigger()
    for kind in ("islands", "overhangs"):
        user.tick(user.window.settings.checks[kind])
    user.settle()
    return user


def click_heading(user, column):
    header = user.window.inspector.problems.table.horizontalHeader()
    user.click(header.viewport(), QPoint(header.sectionViewportPosition(column) + 15, 6))


def test_headings_sort_totals_filter_and_the_threshold_folds(user):
    panel = user.window.inspector.problems
    assert user.problems == [ISLAND, LARGE, MIDDLE, UNDER_ISLAND]
    assert (panel.totals["overhang"].text(), panel.folded.text()) == (
        "3 overhangs, 114 mm²",
        "1 hidden under",
    )
    click_heading(user, 1)
    assert user.problems[:2] == [LARGE, MIDDLE]
    click_heading(user, 2)
    assert user.problems == [MIDDLE, ISLAND, UNDER_ISLAND, LARGE]
    click_heading(user, 2)
    assert user.problems[0] == LARGE

    user.click(panel.totals["island"])
    assert user.problems == [ISLAND]
    user.click(panel.totals["island"])
    user.type_into(panel.least_area, "50")
    assert (user.problems, panel.folded.text()) == ([LARGE, ISLAND], "3 hidden under")


def test_a_row_and_the_keys_go_to_the_worst_layer(user):
    table, visited = user.window.inspector.problems.table, []
    user.click_problem(1)
    for key in (Key.Key_Up, Key.Key_N, Key.Key_P, Key.Key_P):
        user.press(key)
        visited.append((table.currentIndex().row(), user.document.cursor.index))
    assert visited == [(1, 7), (2, 2), (1, 6), (0, 4)]
    table.setFocus()
    user.press(Key.Key_Down)
    assert (table.currentIndex().row(), user.document.cursor.index) == (1, 6)


def test_the_table_keeps_still_from_row_to_row(user):
    table, tops = user.window.inspector.problems.table, set()
    for position in range(4):
        user.click_problem(position)
        user.settle()
        tops.add(table.mapTo(user.window, QPoint()).y())
    assert len(tops) == 1


def test_a_click_on_a_painted_underside_selects_its_row(user):
    area, table = user.window.views.model, user.window.inspector.problems.table
    user.press(Key.Key_End)
    user.press(Key.Key_2)
    user.settle()
    for place, rows in (((15, 5, 6), [1]), ((5, -2.5, 2), [2]), ((5, 5, 0), [])):
        user.click(area, QPoint(*area.camera.to_pixels(place, area.view_size).astype(int).tolist()))
        user.wait_until(
            lambda rows=rows: [one.row() for one in table.selectionModel().selectedRows()] == rows
        )
    assert user.document.cursor.index == 11


def test_only_what_is_listed_is_painted(user):
    user.press(Key.Key_Home)
    user.press(Key.Key_2)
    area = user.window.views.model
    shelf, island = area.camera.to_pixels([(15, 5, 6), (-8, 1, 4)], area.view_size).astype(int)
    painted = []
    for kind in ("island", "overhang"):
        user.click(user.window.inspector.problems.totals[kind])
        # The ghost is grey.
        pixels = user.look(area)[..., :3]
        painted.append([np.ptp(pixels[y, x]) > 40 for x, y in (shelf, island)])
    assert painted == [[False, True], [True, True]]


def test_a_filter_outlasts_a_new_slice_and_stays_in_sight_when_it_lets_nothing_through(user):
    button = user.window.inspector.problems.totals["island"]
    user.click(button)
    user.type_into(user.window.settings.fields["layer_height"], "0.5")
    user.settle()
    assert user.problems == [("Island", "4 mm²", "9")]
    user.tick(user.window.settings.checks["islands"])
    user.settle()
    assert (user.problems, button.isVisible(), button.text()) == ([], True, "Only islands")
    user.click(button)
    assert len(user.problems) > 2 and not button.isVisible()


def test_a_problem_in_doubt_has_a_question_mark(launch, tmp_path):
    shapes = without_right_wall(block((0, 0, 0), (30, 30, 1))), block((0, 0, 1), (30, 30, 3))
    user = launch(save(tmp_path / "torn.stl", *shapes), max_gap=1, check=True)
    assert [cells[0] for cells in user.problems] == ["Left open", "Hole", "Island?", "Overhang?"]


def test_of_100_000_rows_only_a_few_are_put_into_words(launch, frame, monkeypatch):
    count, rng = 100_000, np.random.default_rng(5)
    layers = rng.integers(0, 8, count)
    many = ProblemTable.of(
        "overhang",
        firsts=layers,
        lasts=layers,
        worsts=layers,
        amounts=rng.uniform(1, 9, count),
        places=np.zeros((count, 3)),
        boxes=np.zeros((count, 2, 2)),
    )
    monkeypatch.setattr(findings, "layer_problems", lambda *_: Located(many))
    worded, cells = set(), problem_table.problem_cells
    monkeypatch.setattr(
        problem_table, "problem_cells", lambda table, row: worded.add(row) or cells(table, row)
    )
    user = launch(frame)
    table = user.window.inspector.problems.table
    click_heading(user, 2)
    user.press(Key.Key_P)
    user.look(table)
    assert (table.currentIndex().row(), user.document.cursor.index) == (count - 1, 7)
    assert 0 < len(worded) < 500


def test_a_row_names_its_model_in_plain_text_once_there_are_several(user, tmp_path):
    table = user.window.inspector.problems.table
    alone = table.rowHeight(0)
    user.window.files.add([save(tmp_path / "&lt; roof.stl", block((60, 0, 3), (80, 20, 4)))])
    user.settle()
    first = table.model().index(0, 0)
    assert first.data(Qt.ItemDataRole.AccessibleDescriptionRole) == "&lt; roof.stl"
    assert "&amp;lt; roof.stl" in first.data(Qt.ItemDataRole.ToolTipRole)
    second_line = user.look(table.viewport())[alone : table.rowHeight(0)]
    assert len(np.unique(second_line)) > 10


def test_every_kind_is_written_whole_and_clear_of_its_size(launch, frame, monkeypatch):
    count = len(KINDS)
    every = ProblemTable.of(
        np.arange(count),
        firsts=[0] * count,
        lasts=[7] * count,
        worsts=[0] * count,
        amounts=[1234] * count,
        places=np.zeros((count, 3)),
        boxes=np.zeros((count, 2, 2)),
        spans=12,
        pieces=[12 * (kind in KIT_KINDS) for kind in KINDS],
    )
    monkeypatch.setattr(findings, "layer_problems", lambda *_: Located(every))
    user = launch(frame)
    user.window.resize(1600, 1000)
    user.settle()
    table = user.window.inspector.problems.table
    width_of, heights = table.fontMetrics().horizontalAdvance, {}
    for position, (kind, size, _) in enumerate(user.problems):
        table.scrollTo(table.model().index(position, 0))
        beside_size = table.columnViewportPosition(2) - width_of(size)
        room = table.viewport().width() if table.is_wrapped(position) else beside_size
        assert problem_table._NAME_INDENT + width_of(kind) < room, kind
        heights[kind] = table.rowHeight(position)
    assert heights["Exposed dowel end, piece 12"] > 1.5 * heights["Island"]


def test_a_comparison_paints_differences_over_checks_and_gives_only_them_a_second_line(launch, tmp_path):
    def tube(name, wall):
        sides = (
            ((0, 0), (wall, 20)),
            ((20 - wall, 0), (20, 20)),
            ((0, 0), (20, wall)),
            ((0, 20 - wall), (20, 20)),
        )
        return save(tmp_path / name, *(block((*low, 0), (*high, 4)) for low, high in sides))

    def painted(area):
        pixels, colours = user.look(area)[60:], theme.current().pictures
        return {
            name for name in ("only_first", "cups", "baseline") if matches(pixels, colours[name]).sum() > 30
        }

    user = launch(tube("new.stl", 3))
    document, views, table = user.document, user.window.views, user.window.inspector.problems.table
    user.window.commands["light"].trigger()
    document.edit.change_checks(kinds=frozenset({"cups"}))
    assert painted(views.layer) == {"cups"}
    one_line = table.rowHeight(0)
    document.comparing.with_file(tube("old.stl", 6), None)
    assert painted(views.layer) == painted(views.model) == {"only_first", "baseline"}
    assert [row[0] for row in user.problems] == ["Only in first", "Cup"]
    assert table.rowHeight(0) > table.rowHeight(1) == one_line
    user.click_problem(1)
    assert painted(views.layer) == {"only_first", "cups", "baseline"}
    document.problems.select(None)
    document.problems.show_only("cup")
    assert painted(views.layer) & painted(views.model) >= {"only_first", "cups"}
    document.comparing.end()
    assert painted(views.layer) == {"cups"}

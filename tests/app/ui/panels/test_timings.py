import json

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from app.ui.descriptions import time_text
from app.ui.panels.run_table import CHANGE, MODEL
from app.ui.panels.step_tree import BAR, BASELINE, TIME, bar_colour
from tests.pictures import block, matches, save

Key = Qt.Key


def click_row(user, table, row):
    user.click(table.viewport(), table.visualItemRect(table.item(row, MODEL)).center())


def test_a_run_has_readable_steps_that_open_into_kernels_and_copies_as_json(launch, frame):
    user = launch(frame, engine="gpu")
    user.press(Key.Key_F5)
    user.settle()
    timings = user.open_chart()
    tree, times = timings.tree, {one.stage: one.ms for one in user.stack.timings}
    uniting, binning = tree.rows["Slice", "Uniting"], tree.rows["Slice", "Uniting", "Binning into cells"]
    assert not uniting.isExpanded() and binning.text(TIME) == time_text(times["bin"])
    user.click(tree.viewport(), tree.visualItemRect(uniting).center())
    assert uniting.isExpanded() and tree.columnWidth(BAR) > 80
    assert matches(user.look(tree), bar_colour("GPU"), 2).sum() > 100
    assert timings.counts.text().endswith(f"{user.stack.counts['pieces']:,} edges")
    assert user.window.last_timing.stages.text().split()[0] in {path[-1].split()[0] for path in tree.rows}

    user.press(Key.Key_F5)
    user.settle()
    assert tree.rows["Slice", "Uniting"].isExpanded()
    user.press(Key.Key_C, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier)
    newest, _, first = json.loads(QApplication.clipboard().text())
    assert (newest["run"], newest["engine"], newest["timing_clocks"]["slice"]) == (3, "gpu", "wall")
    assert "load" in first["timings_ms"] and newest["counts"]["pieces"] == user.stack.counts["pieces"]


def test_a_run_is_selected_by_mouse_or_keys_and_kept_or_let_go(launch, frame):
    user = launch(frame)
    timings, runs = user.open_chart(), user.document.runs
    table, tree = timings.table, timings.tree
    user.type_into(user.window.settings.fields["layer_height"], "2")
    user.settle()
    first, second = runs.recent
    assert [table.item(row, CHANGE).text() for row in range(2)] == ["layer height 1 → 2", "opened"]
    assert table.run is second and tree.isColumnHidden(BASELINE)

    click_row(user, table, 1)
    assert tree.rows[("Slice",)].text(TIME) == time_text(first.ms)
    user.click(timings.keep)
    user.settle()
    assert runs.baseline is first is table.run and not timings.keep.isEnabled()
    user.press(Key.Key_Up)
    assert [tree.rows[("Slice",)].text(at) for at in (TIME, BASELINE)] == [
        time_text(run.ms) for run in (second, first)
    ]
    assert not tree.isColumnHidden(BASELINE)
    user.click(timings.let_go)
    user.settle()
    assert runs.baseline is None and tree.isColumnHidden(BASELINE) and not timings.let_go.isVisible()

    user.press(Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    user.settle()
    assert "Reused" in timings.summary.text() and tree.rows[("Slice",)].childCount() == 0


def test_a_run_of_a_closed_model_cannot_be_kept_and_its_name_stays_plain_text(launch, frame, tmp_path):
    user = launch(save(tmp_path / "a&amp;b.stl", block((0, 0, 0), (5, 5, 5))))
    timings = user.open_chart()
    user.document.edit.open([frame])
    user.settle()
    assert timings.keep.isEnabled()
    click_row(user, timings.table, 1)
    name = timings.table.item(1, MODEL)
    assert name.text() == "a&amp;b.stl" and "a&amp;amp;b.stl" in name.toolTip()
    assert not timings.keep.isEnabled() and "no longer held" in timings.keep.toolTip()

"""What can be folded away, and what must keep still."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from app.document.base.notices import Notice
from app.ui.panels.stage_bars import CLOCK_COLOURS
from tests.pictures import matches

Key = Qt.Key


def test_either_view_fills_the_space(launch, frame):
    user = launch(frame)
    views, widths = user.window.views, []
    shared = views.model.width() + views.layer.width()
    for _ in range(3):
        user.press(Key.Key_V)
        user.settle()
        widths.append([area.width() if area.isVisible() else 0 for area in (views.model, views.layer)])
    (model, none), (none_either, layer), both = widths
    assert (none, none_either, sum(both)) == (0, 0, shared) and min(model, layer) >= shared
    user.click(views.fill_buttons["layer"])
    assert not views.model.isVisible()


def test_folds_give_room_and_are_remembered(launch, frame, tmp_path):
    user = launch(frame, saved_at=tmp_path / "window.json")
    window = user.window
    timings, height = window.docks.panels["Timings"], window.views.height()
    assert not window.settings.fields["engine"].isVisible()
    user.click(window.settings.folds["engine"])
    user.click(window.timings.fold)
    user.click(window.views.fill_buttons["model"])
    user.settle()
    assert timings.height() < 2 * window.fontMetrics().height() + 4 and window.views.height() > height + 90
    assert window.settings.fields["engine"].isVisible() and "engine ran" in window.timings.summary.text()
    window.close()

    again = launch(frame, saved_at=tmp_path / "window.json")
    window = again.window
    shown = window.settings.fields["engine"], window.timings.bars, window.views.layer
    assert [widget.isVisible() for widget in shown] == [True, False, False]
    assert window.inspector.mesh["Open edges"] != "…"
    window.commands["layout"].trigger()
    again.settle()
    assert [widget.isVisible() for widget in shown] == [False, True, True] and window.timings.height() > 90


def test_the_chart_of_timings_fills_its_place_in_a_small_window(launch, frame):
    user = launch(frame, engine="gpu")
    bars = user.window.timings.bars
    assert bars.viewport().width() == bars.width() > 300
    assert matches(user.look(bars), CLOCK_COLOURS["wall"]).sum() > 100


def test_notices_come_one_at_a_time_and_move_nothing(launch, frame):
    user = launch(frame)
    window, notices = user.window, user.document.notices
    bar, before = window.notices, window.views.geometry()
    notices.error("first", "An error. " * 30)
    notices.show("second", Notice("info", "Old news."))
    notices.show("third", Notice("warning", "A warning."))
    user.settle()
    assert (window.views.geometry(), bar.more.text(), bar.text.text()[:9]) == (before, "1/3", "An error.")
    assert bar.text.height() >= bar.text.heightForWidth(bar.text.width())
    assert window.childAt(bar.text.mapTo(window, bar.text.rect().center())) is bar.text
    assert bar.geometry().right() < window.scrubber.x()
    user.click(bar.more)
    assert bar.text.text() == "A warning."
    for _ in range(2):
        user.click(bar.dismiss)
    assert (bar.text.text(), bar.more.isVisible()) == ("Old news.", False)
    user.click(bar.dismiss)
    assert not bar.isVisible()


def test_every_tab_stop_shows_that_it_has_the_focus(launch, frame):
    user = launch(frame, check=True)
    user.window.settings.folds["engine"].setChecked(True)
    stops, unmarked = [], []
    while True:
        user.press(Key.Key_Tab)
        if (widget := QApplication.focusWidget()) in stops:
            break
        stops.append(widget)
    for widget in stops:
        widget.setFocus(Qt.FocusReason.TabFocusReason)
        focused = widget.grab().toImage()
        widget.clearFocus()
        if widget.grab().toImage() == focused:
            unmarked.append(f"{type(widget).__name__} {widget.accessibleName() or widget.toolTip()}")
    assert len(stops) > 25 and unmarked == []

"""What can be folded away, and what must keep still."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication
from trimesh.creation import cone

from app.document.base.notices import Notice
from app.ui.widgets import theme
from tests.app.ui.measures import place
from tests.pictures import matches, save

Key = Qt.Key
LEVELS = ("error", "warning", "info", "success")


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


def test_folds_and_panels_are_remembered(launch, frame, tmp_path):
    user = launch(frame, saved_at=tmp_path / "window.json")
    window, height = user.window, user.window.views.height()
    assert not window.settings.fields["engine"].isVisible()
    user.click(window.settings.folds["engine"])
    user.click(window.views.fill_buttons["model"])
    assert "engine ran" in user.open_chart().summary.text()
    assert window.views.height() < height - 90 and window.settings.fields["engine"].isVisible()
    window.close()

    again = launch(frame, saved_at=tmp_path / "window.json")
    window = again.window
    shown = window.settings.fields["engine"], window.timings.tree, window.views.layer
    assert [widget.isVisible() for widget in shown] == [True, True, False]
    assert window.inspector.mesh["Open edges"] != "…"
    window.commands["layout"].trigger()
    again.settle()
    assert [widget.isVisible() for widget in shown] == [False, False, True]


def test_notices_come_one_at_a_time_and_cover_and_move_nothing(launch, frame):
    user = launch(frame)
    window, notices = user.window, user.document.notices
    bar, before, taken = window.notices, (place(window.views), place(window.status)), []
    notices.error("first", long := "An <b>error</b>.\n" * 60)
    notices.show("second", Notice("info", "Old news.", ("Act", lambda: taken.append(True))))
    notices.show("third", Notice("warning", "A warning."))
    user.wait_until(bar.read.isVisible)
    assert (place(window.views), place(window.status)) == before and before[1].contains(place(bar))
    assert bar.more.text().startswith("1/3") and bar.text.text().startswith("An <b>error")
    user.click(bar.read)
    assert bar.whole.isVisible() and bar.whole.toPlainText() == long
    assert matches(user.look(bar.whole)[0], theme.current().muted, 2).all()
    user.qtbot.keyClick(bar.whole, Qt.Key.Key_Escape)
    assert not bar.whole.isVisible()
    user.click(bar.read)
    user.click(bar.whole.window(), QPoint(5, -50))
    assert not bar.whole.isVisible()
    user.click(bar.more)
    assert (bar.text.text(), bar.read.isVisible()) == ("A warning.", False)
    for _ in range(2):
        user.click(bar.dismiss)
    user.click(bar.offer)
    assert (bar.text.text(), bar.more.isVisible(), taken) == ("Old news.", False, [True])
    user.click(bar.dismiss)
    assert not bar.isVisible()

    for name in ("light", "dark"):
        window.set_theme(name)
        look = theme.current()
        for level in LEVELS:
            notices.show("level", Notice(level, "Words."))
            pixels = user.look(bar)
            assert [one for one in LEVELS if matches(pixels, look.ink(one), 2).sum() > 50] == [level]
            assert matches(pixels, getattr(look, level), 2).mean() > 0.8


def test_a_wrong_size_comes_before_a_wrong_way_up(launch, tmp_path):
    lying = cone(0.05, 0.15, sections=24)
    lying.vertices = lying.vertices[:, [1, 2, 0]]
    user = launch(save(tmp_path / "cone.stl", lying), layer_height=0.02)
    bar = user.window.notices
    assert bar.offer.text().startswith("Convert from")
    user.click(bar.more)
    assert bar.offer.text() == "Stand it up"


def test_every_tab_stop_shows_that_it_has_the_focus(launch, frame):
    user = launch(frame, check=True)
    for fold in user.window.settings.folds.values():
        fold.setChecked(True)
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

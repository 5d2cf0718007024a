import shutil
import sys

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLabel

from app.document.preferences import Preferences
from app.plate.settings import Checks
from gpu_pipeline import Settings
from gpu_pipeline.toolkit import CHECKS
from tests.pictures import block, matches, save
from viewer.scene.palette import DARK

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier


def drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    rest = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(500, 300), *rest))
    QApplication.sendEvent(window, QDropEvent(QPointF(500, 300), *rest))


def test_a_dropped_model_is_converted_moved_made_negative_and_undone(launch, frame, tmp_path):
    user = launch(frame)
    models, placement = user.window.models, user.window.placement
    drop(user.window, save(tmp_path / "peg.stl", block((0, 0, 0), (1, 0.125, 0.25))))
    user.settle()
    assert (models.list.count(), models.list.selectedItems(), placement.isVisible()) == (2, [], False)
    user.click(models.list.viewport(), models.list.visualItemRect(models.list.item(1)).center())
    user.click(user.window.notices.offer)
    user.type_into(placement.position[0], "2")
    user.tick(placement.negative)
    user.settle()
    assert user.stack[0].area == pytest.approx(416 - 25.4 * 3.175)
    assert matches(user.look(user.window.views.layer), DARK["cpu"]).any()
    for _ in range(3):
        user.press(Key.Key_Z, CONTROL)
    assert (
        placement.negative.isChecked(),
        placement.position[0].value(),
        placement.units.value(),
    ) == (False, 0, "mm")


def test_removing_the_last_model_offers_ways_to_open_one(launch, frame, monkeypatch):
    user = launch(frame)
    window = user.window
    user.press(Key.Key_Delete)
    assert window.welcome.isVisible() and not window.commands["export"].isEnabled()
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(frame)], ""))
    for open_it in (
        lambda: user.click(window.welcome.buttons[0]),
        lambda: window.commands.menus["Open recent"].actions()[0].trigger(),
    ):
        open_it()
        assert matches(user.look(window.views.layer), DARK["cpu"]).any()
        assert window.windowTitle() == "frame.stl – Layerscope"
        user.press(Key.Key_Delete)


def test_settings_slice_again_and_unusual_ones_are_plain_to_see(launch, frame):
    user = launch(frame)
    fields, reminders = user.window.settings.fields, user.window.reminders
    assert not reminders.texts
    fields["fill"].setCurrentIndex(1)
    user.settle()
    assert (user.stack[0].area, reminders.texts) == (316, ["Fill rule: even-odd"])
    fields["fill"].setCurrentIndex(0)
    user.type_into(fields["offset"], "-1")
    user.settle()
    assert (user.stack[7].area, reminders.texts) == (4, ["Offset -1 mm"])
    user.type_into(fields["offset"], "0")
    user.type_into(fields["closing"], "1.1")
    user.settle()
    assert user.stack[0].outers == 1
    fields["axis"].setCurrentIndex(0)
    user.settle()
    assert len(user.stack) == 30


def test_settings_and_layout_are_remembered_but_not_what_was_typed_on_the_command_line(
    launch, frame, tmp_path
):
    saved_at = tmp_path / "settings" / "window.json"
    user = launch(frame, saved_at=saved_at, offset=0.5, check=True)
    user.type_into(user.window.settings.fields["layer_height"], "2")
    user.window.commands["light"].trigger()
    user.press(Key.Key_B)
    user.open_chart()
    user.window.docks.panels["Inspector"].close()
    user.window.close()
    again = launch(saved_at=saved_at, wait=False, quick=False)
    project, window = again.document.project, again.window
    assert (project.settings.layer_height, project.settings.offset, project.checks.kinds) == (2, 0, set())
    assert window.commands["light"].isChecked() and window.commands["layer_below"].isChecked()
    assert [dock.isVisible() for dock in window.docks.panels.values()] == [True, True, False, True]
    assert window.preferences.recent == [str(frame)]
    window.commands["layout"].trigger()
    assert window.inspector.isVisible() and not window.timings.isVisible()


def test_the_list_of_shortcuts_has_every_one_and_none_is_used_twice(launch, frame):
    user = launch(frame)
    user.press(Key.Key_F1)
    (dialog,) = (one for one in user.window.findChildren(QDialog) if one.isVisible())
    listed = {label.text() for label in dialog.findChildren(QLabel)}
    keys = [action.shortcut() for action in user.window.findChildren(type(user.window.commands["open"]))]
    keys = [key.toString(key.SequenceFormat.NativeText) for key in keys if not key.isEmpty()]
    assert len(keys) == len(set(keys)) > 30 and set(keys) <= listed


@pytest.mark.skipif(sys.platform == "win32", reason="no such file name there")
def test_a_file_name_is_never_taken_for_markup(launch, frame):
    odd = shutil.copy(frame, frame.with_name("<b>a&b[*].stl"))
    user = launch(odd)
    odd.unlink()
    user.wait_until(lambda: user.document.notices.texts("error"))
    (message,) = (label for label in user.window.notices.findChildren(QLabel) if odd.name in label.text())
    assert message.textFormat() == Qt.TextFormat.PlainText
    assert "&lt;b&gt;a&amp;b" in user.window.models.list.item(0).toolTip()
    assert user.window.commands.menus["Open recent"].actions()[0].text().endswith("a&&b[*].stl")
    assert user.window.windowHandle().title().startswith(odd.name)


def test_models_are_arranged_and_the_selected_one_is_marked(launch, frame, tmp_path):
    user = launch(frame, save(tmp_path / "cube.stl", block((0, 0, -5), (10, 10, 5))))
    views, models = user.window.views, user.window.models.list
    user.press(Key.Key_A)
    user.settle()
    assert (user.stack.size, user.stack[0].area) == ((45, 20, 10), 516)
    assert views.layer.camera.x == 22.5
    first = user.look(views.model)
    user.click(models.viewport(), models.visualItemRect(models.item(1)).center())
    assert (user.look(views.model) != first).any() and user.window.placement.position[0].value() == 35
    assert views.model.picture_scene.selected_boxes.tolist() == [[[35, 0, 0], [45, 10, 10]]]
    user.press(Key.Key_Delete)
    assert models.currentItem().text() == "frame.stl" and not user.window.commands["arrange"].isEnabled()


@pytest.mark.parametrize("way", ["button", "tick", "F5", "Ctrl+E", "Ctrl+K"])
def test_a_number_typed_without_enter_counts_for_the_next_command(launch, frame, way):
    user = launch(frame)
    window, box = user.window, user.window.settings.fields["layer_height"]
    box.setFocus()
    box.selectAll()
    user.qtbot.keyClicks(box, "2")
    if way == "button":
        user.click(window.top.tools.widgetForAction(window.commands["slice"]))
    elif way == "tick":
        user.tick(window.settings.checks["islands"])
    else:
        keys = QKeySequence(way)[0]
        user.press(keys.key(), keys.keyboardModifiers())
    user.settle()
    assert (len(user.stack), box.text(), user.document.stale) == (4, "2 mm", False)
    assert window.export_dialog.isVisible() == (way == "Ctrl+E")
    assert (user.document.comparing.found is not None) == (way == "Ctrl+K")


def test_remembered_settings_that_reshape_the_next_model_are_plain_to_see(launch, frame, tmp_path):
    Preferences(Settings(axis="y", resolution=0.1, max_gap=0)).save(tmp_path / "window.json")
    user = launch(frame, saved_at=tmp_path / "window.json")
    reminders = user.window.reminders
    assert reminders.texts == ["Along Y", "Bridge gaps 0 mm", "Grid step 0.1 mm"]
    assert [button.text() for button in reminders.buttons if button.isVisible()] == reminders.texts
    user.window.commands["defaults"].trigger()
    user.settle()
    assert not any(button.isVisible() for button in reminders.buttons)


def test_the_check_flag_runs_every_check_and_none_of_its_ticks_is_remembered(launch, frame, tmp_path):
    saved_at = tmp_path / "window.json"
    Preferences(checks=Checks(frozenset({"islands"}))).save(saved_at)
    user = launch(frame, saved_at=saved_at, check=True)
    assert set(user.document.steps.checks) == set(CHECKS) - {"traps", "cups", "unsupported", "overloaded"}
    user.tick(user.window.settings.checks["overhangs"])
    assert "overhangs" not in user.document.project.checks.kinds
    user.window.close()
    assert Preferences.load(saved_at).checks.kinds == {"islands"}


def test_the_size_of_a_model_follows_its_rotation(launch, frame):
    user = launch(frame)
    placement, sizes = user.window.placement, []
    user.window.commands["select_all"].trigger()
    for degrees in ("0", "90", "45"):
        user.type_into(placement.rotation[2], degrees)
        user.settle()
        sizes.append([box.value() for box in placement.sizes])
    assert sizes[:2] == [[30, 20, 8], [20, 30, 8]]
    assert sizes[2] == [35.3553, 35.3553, 8]


def test_arrows_choose_a_model_while_the_list_has_the_focus(launch, frame, tmp_path):
    user = launch(frame, save(tmp_path / "cube.stl", block((0, 0, 0), (10, 10, 5))))
    user.window.models.list.setFocus()
    layer = user.document.cursor.index
    user.press(Key.Key_Down)
    assert (user.document.edit.selected.name, user.document.cursor.index) == ("cube.stl", layer)
    user.press(Key.Key_Home)
    assert (user.document.edit.selected.name, user.document.cursor.index) == ("cube.stl", 0)


def test_a_model_that_cannot_be_sliced_does_not_show_the_last_one_s_layers(launch, frame, tmp_path):
    user = launch(frame, check=True)
    user.window.files.open([save(tmp_path / "tower.stl", block((0, 0, 0), (9, 9, 1e6)))])
    user.settle()
    window = user.window
    assert window.windowTitle().startswith("tower.stl") and "layers" in window.notices.text.text()
    assert (user.document.result, window.views.model.picture, window.views.layer.picture) == (None,) * 3
    assert (window.inspector.title.text(), window.commands["next"].isEnabled()) == ("No layer", False)
    user.press(Key.Key_Z, CONTROL)
    user.settle()
    assert len(user.stack) == 8

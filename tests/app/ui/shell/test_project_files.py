import errno
import os
import shutil
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QFileDialog, QLineEdit, QMessageBox

from app.document.storage import saving
from app.projects import project_of, read_project, write_project
from app.projects.recovery import RecoveryCopy
from app.writers import ExportOptions
from gpu_pipeline import CancelToken, InputError
from tests.app.projects.plates import full_plate, rings, sliced
from tests.app.ui.dialogs.test_export import export
from tests.pictures import block, save

CTRL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def project(frame):
    path = frame.with_suffix(".layerscope")
    write_project(project_of([frame]).with_settings(engine="cpu", layer_height=1.0), path)
    return path


def dialog(user, kind=QMessageBox):
    return next((box for box in user.window.findChildren(kind) if box.isVisible()), None)


def answer(user, text):
    user.click(next(button for button in dialog(user).buttons() if button.text().replace("&", "") == text))


def name_the_file(user, path):
    chooser = dialog(user, QFileDialog)
    user.turn_to(chooser)
    chooser.findChild(QAbstractItemView, "listView").clearSelection()
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    chooser.accept()
    user.settle()


def move(user, x):
    user.document.edit.change_part(user.document.project.parts[0].key, position=(x, 0.0, 0.0))
    user.document.edit.history.end_gesture()


def title(user):
    return user.window.windowHandle().title().removesuffix(" – Layerscope")


def copies(user, tmp_path):
    user.wait_until(lambda: user.window.files.recovery.settled)
    return sorted((tmp_path / "settings" / "recovery").glob("*/contents.json"))


def test_a_project_opens_as_it_was_saved_though_its_files_are_gone(start, tmp_path):
    write_project(saved := full_plate(tmp_path / "models"), path := tmp_path / "plate.layerscope")
    shutil.rmtree(tmp_path / "models")
    user = start(path, quick=False)
    document, window = user.document, user.window
    (
        document.files.poll(document.project),
        document.files.poll(document.project),
        document.files.reload(document.project),
        user.settle(),
    )
    assert rings(user.stack) == rings(sliced(saved)) and list(document.steps.checks) == ["overhangs"]
    assert not (document.notices.texts("error") or document.stale)
    assert (title(user), window.preferences.recent) == ("plate.layerscope", [str(path)])
    assert (window.views.model.camera.azimuth, window.views.layer.camera.width) == (10, 70)
    assert (window.views.model.section_plane.angle, document.view.display.section) == (45, True)
    assert (document.edit.selected.name, document.problems.least_area) == ("holed.stl (2)", 2.5)
    assert (document.cursor.bottom, document.cursor.index) == (3, 7)

    user.press(Qt.Key.Key_L), user.press(Qt.Key.Key_Up), user.press(Qt.Key.Key_1)
    assert title(user) == "plate.layerscope"
    user.press(Qt.Key.Key_S, CTRL), user.settle()
    user.press(Qt.Key.Key_L), user.press(Qt.Key.Key_Home), user.press(Qt.Key.Key_3)
    window.files.open([path]), user.settle()
    assert window.commands["one_layer"].isChecked() and document.cursor.index == 8
    assert window.views.model.camera.elevation == 90 and read_project(path).export == saved.export


def test_who_only_opens_and_looks_is_never_asked(start, frame, tmp_path):
    user = start()
    user.window.files.take_dropped([frame]), user.settle()
    user.press(Qt.Key.Key_Up), user.document.edit.change_settings(layer_height=2.0)
    user.window.files.open([save(tmp_path / "other.stl", block((0, 0, 0), (3, 3, 3)))]), user.settle()
    user.document.files.reload(user.document.project), user.settle()
    user.document.edit.undo()
    assert title(user) == "frame.stl" and not copies(user, tmp_path) and user.window.close()


def test_undoing_an_open_leads_back_to_the_project_and_its_file(start, project, tmp_path):
    user, other = start(project), save(tmp_path / "other.stl", block((0, 0, 0), (3, 3, 3)))
    document, edit = user.document, user.document.edit
    document.exporting.choices = choices = replace(document.exporting.choices, zipped=True)
    edit.set_repair(False), user.settle(), user.window.files.save(), user.settle()
    user.window.files.open([other]), user.settle()
    assert title(user) == "other.stl" and document.files.repair and document.exporting.choices != choices
    for _ in range(2):
        edit.undo(), user.settle()
        assert title(user) == "frame.layerscope" and not document.files.repair
        edit.redo(), user.settle()
        assert title(user) == "other.stl" and edit.project_path is None
    user.window.files.save(), name_the_file(user, tmp_path / "other.layerscope")
    edit.undo(), user.settle(), move(user, 2.0), user.window.files.save(), user.settle()
    assert title(user) == "frame.layerscope" and read_project(project).parts[0].position[0] == 2
    assert read_project(tmp_path / "other.layerscope").parts[0].file_name == "other.stl"


def test_removing_the_next_model_does_not_lead_back_to_an_emptied_project(start, project, frame):
    user = start(project)
    edit = user.document.edit
    edit.remove_part(edit.project.parts[0].key), user.settle()
    user.window.files.open([frame]), answer(user, "Discard"), user.settle()
    edit.remove_part(edit.project.parts[0].key), user.settle()
    assert edit.project_path is None


def test_a_saved_kit_remembers_the_layer_height_that_it_replaced(start, project):
    user = start(project)
    document = user.document
    document.edit.change_settings(layer_height=0.5), document.kit_edit.switch(True)
    document.edit.change_settings(layer_height=3.0), document.edit.history.end_gesture()
    document.edit.change_settings(layer_height=2.0), user.window.files.save(), user.settle()
    for _ in ("as saved", "as opened"):
        document.kit_edit.switch(False)
        assert (document.project.plate_settings.layer_height, document.project.height_before_kit) == (
            0.5,
            None,
        )
        document.edit.undo(), user.window.files.open([project]), user.settle()


def test_each_way_of_losing_work_asks_first(start, frame, project, tmp_path):
    user = start(frame)
    window = user.window
    move(user, 5.0)
    assert title(user) == "frame.stl*"
    for lose in (
        window.close,
        window.commands["quit"].trigger,
        window.commands["sample"].trigger,
        window.commands.menus["Open recent"].actions()[0].trigger,
        lambda: window.files.open([project]),
    ):
        lose()
        answer(user, "Cancel"), user.settle()
        assert window.isVisible() and user.document.project.parts[0].position[0] == 5
    user.document.edit.undo()
    assert title(user) == "frame.stl"
    user.document.edit.redo()
    window.close(), answer(user, "Save"), dialog(user, QFileDialog).reject()
    assert window.isVisible()
    window.commands["sample"].trigger(), answer(user, "Save"), name_the_file(user, tmp_path / "v1.2")
    assert (
        title(user) == "Sample rotor" and read_project(tmp_path / "v1.2.layerscope").parts[0].position[0] == 5
    )
    move(user, 1.0)
    assert copies(user, tmp_path)
    window.close(), answer(user, "Discard")
    assert not window.isVisible() and not list((tmp_path / "settings" / "recovery").iterdir())


def test_a_save_that_is_cancelled_or_fails_keeps_the_window_the_file_and_the_mark(
    start, project, monkeypatch
):
    def held(*arguments, **options):
        go_on.wait(60)
        write_project(*arguments, **options)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    user, before, go_on = start(project), project.read_bytes(), threading.Event()
    monkeypatch.setattr(saving, "write_project", held)
    user.reveal(user.window.settings.fields["offset"])
    user.window.settings.fields["offset"].setFocus(), user.window.settings.fields["offset"].selectAll()
    user.qtbot.keyClicks(user.window.settings.fields["offset"], "0.5")
    user.press(Qt.Key.Key_S, CTRL)
    assert not user.window.close() and not dialog(user) and "Saving" in user.window.status.text.text()
    user.press(Qt.Key.Key_Escape), go_on.set()
    assert "cancelled" in user.document.notices.texts("warning")[0]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        user.window.close(), answer(user, "Save"), user.settle()
    assert "not saved" in user.document.notices.texts("error")[0] and project.read_bytes() == before
    assert user.window.isVisible() and title(user) == "frame.layerscope*"

    go_on.clear(), user.window.files.save(), move(user, 3.0), go_on.set(), user.settle()
    assert title(user) == "frame.layerscope*" and read_project(project).settings.offset == 0.5
    user.document.edit.undo()
    assert title(user) == "frame.layerscope" and not user.document.notices.texts("error")


def test_a_damaged_project_leaves_the_work_alone_and_a_good_one_can_be_added(start, project, tmp_path):
    user = start(project)
    move(user, 40.0), user.settle()
    (bad := tmp_path / "bad.layerscope").write_bytes(project.read_bytes()[:-30])
    before, area = user.document.project, user.stack[0].area
    user.window.files.open([bad]), answer(user, "Discard"), user.settle()
    assert "bad.layerscope: The file is cut off" in user.document.notices.texts("error")[0]
    assert user.document.project is before and title(user) == "frame.layerscope*" and copies(user, tmp_path)
    user.window.files.take_dropped([project]), user.settle()
    assert user.stack[0].area == 2 * area
    user.document.edit.undo()
    assert user.document.project == before


def test_files_are_followed_before_and_after_opening(start, project, frame):
    save(frame, block((0, 0, 0), (3, 3, 3)))
    user = start(project)
    assert user.stack[0].area == 9 and "frame.stl has changed since" in user.window.notices.text.text()
    save(frame, block((0, 0, 0), (4, 4, 3)))
    user.wait_until(lambda: user.stack[0].area == 16)
    assert title(user) == "frame.layerscope"
    user.click(user.window.notices.offer), user.settle()
    assert user.stack[0].area > 16 and not list(user.document.notices)
    (
        write_project(read_project(project, follow="replace"), project),
        user.window.files.open([project]),
        user.settle(),
    )
    save(frame, block((0, 0, 0), (5, 5, 3)))
    user.wait_until(lambda: user.stack[0].area == 25)
    assert "in place of the mesh stored" in user.window.notices.text.text()


@pytest.mark.parametrize("changes_while_open", [False, True])
def test_saving_asks_before_it_replaces_a_stored_mesh(start, project, frame, tmp_path, changes_while_open):
    def stored(saved):
        return saved.placed[0].file.triangles, saved.parts[0].position[0]

    triangles, _ = stored(read_project(project))
    user = start(project) if changes_while_open else None
    save(frame, block((0, 0, 0), (3, 3, 3)))
    user = user or start(project)
    user.wait_until(lambda: user.stack[0].area == 9)
    move(user, 5.0)
    (copy,) = copies(user, tmp_path)
    assert stored(RecoveryCopy(copy.parent).read_as_stored()) == (triangles, 5)
    assert (
        stored(recovered := RecoveryCopy(copy.parent).read(CancelToken())) == (12, 5) and recovered.superseded
    )
    for choice, wanted in (
        ("Cancel", (triangles, 0)),
        ("Keep the stored mesh", (triangles, 5)),
        ("Replace", (12, 5)),
    ):
        assert "in place of the mesh stored" in user.window.notices.text.text()
        user.window.files.save(), answer(user, choice), user.settle()
        assert stored(read_project(project, follow=False)) == wanted
    user.document.edit.set_repair(False), user.settle(), user.window.files.save()
    assert not dialog(user) and not list(user.document.notices)


def test_the_window_writes_over_no_model_and_not_over_its_project(start, project, frame, tmp_path):
    save(frame, block((0, 0, 0), (3, 3, 3))), os.utime(frame, (0, 0))
    user, before = start(project), (frame.read_bytes(), project.read_bytes())
    os.link(project, other_name := tmp_path / "other.stl")
    for path, called in ((frame, "an open model"), (other_name, "the open project")):
        user.window.commands["save_mesh"].trigger()
        dialog(user, QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
        name_the_file(user, path)
        assert f"Nothing was saved. {path} is {called}" in user.window.notices.text.text()
        user.document.exporting.start(path, ExportOptions(format="csv")), user.settle()
        assert "Nothing was exported" in user.window.notices.text.text()
        with pytest.raises(InputError, match=called):
            user.window.files.save_picture(path)
    assert (frame.read_bytes(), other_name.read_bytes()) == before


def test_the_recovery_copy_waits_for_a_drag_and_writes_each_mesh_once(start, project, tmp_path):
    user = start(project)
    edit = user.document.edit
    move(user, 1.0)
    part = replace(edit.project.parts[0], position=(2.0, 0.0, 0.0))
    edit.show_preview(edit.project.with_parts(part), frozenset({part.key}))
    user.qtbot.wait(100)
    assert not (tmp_path / "settings" / "recovery").exists()
    edit.end_preview("Move")
    (contents,) = copies(user, tmp_path)
    before = {file: file.stat().st_ino for file in contents.parent.iterdir()}
    move(user, 3.0), copies(user, tmp_path)
    assert [file for file in contents.parent.iterdir() if before[file] != file.stat().st_ino] == [contents]
    user.window.files.save(), user.settle()
    assert not copies(user, tmp_path)


def test_a_copy_is_offered_only_once_its_window_is_gone(start, frame, tmp_path):
    first, second = start(frame), start()
    move(first, 7.0), move(second, 1.0), copies(first, tmp_path)
    second.window.files.offer_recovery()
    assert not dialog(second) and len(copies(second, tmp_path)) == 2
    second.document.edit.undo()
    # As on Ctrl-C, with the question open and a change that no copy has yet.
    move(first, 8.0), first.window.close()
    assert dialog(first) and first.window.abandon() and not first.window.isVisible()
    frame.unlink()
    second.window.files.offer_recovery()
    assert "frame.stl" in dialog(second).text()
    answer(second, "Recover"), second.settle()
    assert (title(second), second.document.project.parts[0].position[0]) == ("frame.stl*", 8)
    assert len(copies(second, tmp_path)) == 1 and not second.document.notices.texts("error")


def test_a_damaged_copy_gets_a_message_and_can_be_discarded(start, tmp_path):
    (folder := tmp_path / "settings" / "recovery" / "old").mkdir(parents=True)
    (folder / "contents.json").write_text("{")
    user = start()
    user.window.files.offer_recovery(), answer(user, "Recover"), user.settle()
    assert "The recovery copy: The project is damaged" in user.document.notices.texts("error")[0]
    user.window.files.offer_recovery(), answer(user, "Discard")
    assert not folder.exists()


def test_export_options_are_there_in_the_next_run(start, frame, tmp_path):
    user = start(frame)
    export(user, tmp_path / "masks", format="png", packing="zip"), user.settle()
    assert user.window.close()
    window = start(frame).window
    window.export()
    assert window.export_dialog.path.text() == str(tmp_path / "frame-layers.zip")
    assert window.export_dialog.format.value() == "png"


def test_the_first_release_s_file_comes_back_but_for_its_panels(start, tmp_path):
    """That release wrote the file, with the side panels swapped and the timings closed."""
    (tmp_path / "settings").mkdir()
    shutil.copy(
        Path(__file__).parents[2] / "document/window-version-1.json", tmp_path / "settings/window.json"
    )
    window = start(save(tmp_path / "small.stl", block((0, 0, 0), (3, 3, 3)))).window
    sides = {
        name: dock.isVisible() and window.dockWidgetArea(dock) for name, dock in window.docks.panels.items()
    }
    left, right = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
    assert sides == {"Models": left, "Settings": left, "Inspector": right, "Timings": False}
    assert window.corner(Qt.Corner.BottomRightCorner) == right
    assert window.preferences.recent[-1] == "/parts/gear.stl" and window.document.view.display.contours

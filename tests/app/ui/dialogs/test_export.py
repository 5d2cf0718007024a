import errno
import json
import threading
import zipfile

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QPushButton

from app.job import running
from app.printers.catalogue import load_printer
from tests.pictures import block, save, without_right_wall


def choose(box, value):
    box.show_value(value)
    box.changed.emit(value)


def export(user, path, **choices):
    dialog = user.window.export_dialog
    user.window.commands["export"].trigger()
    user.turn_to(dialog)
    dialog.path.setText(str(path))
    for name, value in choices.items():
        choose(getattr(dialog, name), value)
    user.click(dialog.export_button)
    return dialog


def test_the_current_layer_a_range_and_all(launch, frame, tmp_path):
    user = launch(frame)
    user.document.cursor.go_to(5, bottom=2)
    for layers, indices in (("current", [5]), ("range", [2, 3, 4, 5]), ("all", list(range(8)))):
        export(user, tmp_path / layers, format="json", layers=layers)
        user.settle()
        assert [
            layer["index"] for layer in json.loads((tmp_path / f"{layers}.json").read_text())["layers"]
        ] == indices
    export(user, tmp_path / "masks", format="png", packing="zip")
    user.settle()
    assert len(zipfile.ZipFile(tmp_path / "masks.zip").namelist()) == 8
    assert "Exported 8 layers" in user.document.notices.texts("success")[-1]


def test_the_finished_part_is_whole_and_gets_a_name_of_its_own(launch, frame):
    user = launch(frame)
    dialog = user.window.export_dialog
    user.window.commands["export"].trigger()
    user.turn_to(dialog)
    choose(dialog.layers, "current")
    for key, name in (("stl", "finished.stl"), ("3mf", "layers.3mf"), ("3mf-mesh", "finished.3mf")):
        choose(dialog.format, key)
        assert dialog.typed_path() == frame.with_name(f"frame-{name}")
        assert dialog.layers.isVisible() == (key == "3mf")
    user.click(dialog.export_button)
    user.settle()
    assert "Exported the finished part" in user.document.notices.texts("success")[-1]
    assert b"slice" not in zipfile.ZipFile(dialog.typed_path()).read("3D/3dmodel.model")


def test_bridged_gaps_are_owned_up_to(launch, tmp_path):
    user = launch(save(tmp_path / "open.stl", without_right_wall(block((0, 0, 0), (20, 5, 3)))))
    export(user, tmp_path / "out.svg")
    user.settle()
    assert "bridged in layers 1-3" in user.document.notices.texts("warning")[0]


def test_a_bad_destination_keeps_the_dialog_open_and_says_why(launch, frame, tmp_path):
    user = launch(frame)
    dialog = export(user, tmp_path / "nowhere" / "out.svg")
    assert dialog.isVisible() and "there is no folder" in dialog.refusal.text()
    (tmp_path / "taken.svg").write_text("mine")
    dialog.path.setText(str(tmp_path / "taken"))
    user.click(dialog.export_button)
    assert dialog.isVisible() and dialog.export_button.text() == "Replace" and not user.document.tasks


def test_an_open_model_is_not_overwritten(launch, tmp_path):
    model = save(tmp_path / "part.3mf", block((0, 0, 0), (20, 5, 3)))
    dialog = export(launch(model), model, format="3mf")
    assert dialog.isVisible() and "is an open model" in dialog.refusal.text()


def test_a_full_disk_is_named_harms_no_file_and_the_next_export_works(launch, frame, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    user, path = launch(frame), tmp_path / "out.svg"
    path.write_text("mine")
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full)
        export(user, path)
        user.settle()
    assert "No space left" in user.document.notices.texts("error")[0] and path.read_text() == "mine"
    export(user, path)
    user.settle()
    assert "<svg" in path.read_text() and not user.document.notices.texts("error")


@pytest.fixture
def go_on(monkeypatch):
    """Exports stop half way, until this event is set."""
    go_on, real_export = threading.Event(), running.export

    def held_half_way(*given, progress, **options):
        return real_export(
            *given, progress=lambda part: (progress(part), part < 0.5 or go_on.wait(300)), **options
        )

    monkeypatch.setattr(running, "export", held_half_way)
    yield go_on
    go_on.set()


def test_closing_during_an_export_asks_first(launch, frame, tmp_path, go_on, monkeypatch):
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.No)
    user = launch(frame)
    export(user, tmp_path / "out.svg")
    assert not user.window.close()
    go_on.set()
    user.settle()
    assert (tmp_path / "out.svg").exists() and user.window.close()


def test_an_export_shows_progress_and_escape_leaves_no_file(launch, frame, tmp_path, go_on):
    user = launch(frame)
    export(user, tmp_path / "out.svg")
    user.wait_until(lambda: user.window.status.progress.value() == 500)
    user.turn_to(user.window)
    user.press(Qt.Key.Key_Escape)
    go_on.set()
    assert "was cancelled" in user.document.notices.texts("info")[0]
    user.window.close()
    assert list(tmp_path.iterdir()) == [frame]


def test_the_dialog_follows_a_slice_that_ends_while_it_is_open(launch, frame):
    user = launch(frame)
    dialog = user.window.export_dialog
    user.document.edit.change_settings(layer_height=0.5)
    user.window.commands["export"].trigger()
    assert "before the last change" in dialog.caution.text() and dialog.layers.currentText() == "All 8 layers"
    user.settle()
    assert not dialog.caution.isVisible() and dialog.layers.currentText() == "All 16 layers"


def test_a_table_has_the_figures_of_the_checks_that_are_on(launch, tmp_path):
    model = save(tmp_path / "apart.stl", block((0, 0, 0), (9, 9, 1)), block((20, 0, 1), (24, 4, 2)))
    user = launch(model, check=True)
    export(user, tmp_path / "out", format="json")
    user.settle()
    assert [layer["islands"] for layer in json.loads((tmp_path / "out.json").read_text())["layers"]] == [0, 1]


def test_the_range_keeps_its_heights_when_a_slice_ends_while_the_dialog_is_open(launch, frame):
    user = launch(frame)
    dialog = user.window.export_dialog
    user.document.cursor.go_to(5, bottom=2)
    user.document.edit.change_settings(layer_height=0.2)
    user.window.commands["export"].trigger()
    user.settle()
    assert (dialog.first.value(), dialog.last.value()) == (13, 28)
    dialog.last.setValue(30)
    user.document.files.reload(user.document.project)
    user.settle()
    assert dialog.last.value() == 30


def test_enter_exports_though_the_dialog_was_cancelled_before(launch, frame, tmp_path, qtbot):
    user = launch(frame)
    dialog = user.window.export_dialog
    user.window.commands["export"].trigger()
    user.turn_to(dialog)
    cancel = next(button for button in dialog.findChildren(QPushButton) if button.text() == "Cancel")
    cancel.setFocus()
    user.click(cancel)
    user.window.commands["export"].trigger()
    user.turn_to(dialog)
    choose(dialog.format, "json")
    dialog.path.setText(str(tmp_path / "again.json"))
    qtbot.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)
    user.settle()
    assert (tmp_path / "again.json").exists()


def test_a_typed_ending_chooses_the_format_and_stays(launch, frame, tmp_path):
    user = launch(frame)
    export(user, tmp_path / "masks", format="png", packing="folder")
    for name in ("out.json", "out.DXF", "out.zip"):
        user.settle()
        export(user, tmp_path / name)
    user.settle()
    assert len(json.loads((tmp_path / "out.json").read_text())["layers"]) == 8
    assert "ENTITIES" in (tmp_path / "out.DXF").read_text()
    assert zipfile.ZipFile(tmp_path / "out.zip").namelist()[0].endswith(".dxf")
    dialog = export(user, tmp_path / "out.goo")
    assert "needs a printer" in dialog.refusal.text() and dialog.path.text().endswith("out.goo")
    choose(dialog.format, "csv")
    assert dialog.path.text().endswith("out.csv")


def test_the_dialog_states_the_heights_and_exposures_that_the_file_gets(launch, frame, tmp_path):
    user = launch(frame, first_layer_height=2.0)
    dialog = user.window.export_dialog
    dialog.ask()
    assert (dialog.layer_height.text(), dialog.exposure.isVisible()) == ("1 to 2 mm", False)
    choose(dialog.layers, "current")
    assert dialog.layer_height.text() == "1 mm"
    user.document.edit.change_settings(first_layer_height=None, layer_height=0.5)
    user.document.printing.choose(load_printer("sl1"))
    user.settle()
    dialog.path.setText(str(tmp_path / "out.sl1"))
    user.document.printing.change("exposure", 3.25)
    user.settle()
    said = [one.text() for one in (dialog.layer_height, dialog.exposure, dialog.bottom_exposure)]
    user.click(dialog.export_button)
    user.settle()
    lines = zipfile.ZipFile(tmp_path / "out.sl1").read("config.ini").decode().splitlines()
    file = dict(line.split(" = ") for line in lines)
    bottom = f"{float(file['expTimeFirst']):g} s, fading over {file['numFade']} layers"
    assert said == [f"{file['layerHeight']} mm", f"{file['expTime']} s", bottom]
    assert said[:2] == ["0.5 mm", "3.25 s"]

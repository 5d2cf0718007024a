import json

from PySide6.QtCore import Qt

from app.document.preferences import Preferences
from app.printers import load_printer
from app.printers.catalogue import PrinterOverrides
from app.projects import write_project
from app.projects.merging import project_of
from app.projects.overrides import Overrides
from app.ui.main import open_window
from app.ui.panels.settings import SettingsPanel
from tests.app.ui.dialogs.test_export import choose
from tests.app.writers.printer_files import read_goo, read_sl1
from tests.pictures import block, save


def test_from_choosing_a_printer_to_its_file_and_the_next_run(launch, tmp_path):
    model = save(tmp_path / "a.stl", block((0, 0, 0), (4, 4, 0.2)), block((6, 0, 0.1), (7, 1, 0.2)))
    user = launch(model, saved_at=tmp_path / "window.json", quick=False, engine="cpu")
    document, settings = user.document, user.window.findChild(SettingsPanel)
    panel = settings.printer
    assert user.window.jobs.name == "inspect" and document.project.printer is None

    choose(panel.printer, "mars-5")
    assert document.project.plate_settings.layer_height == 0.05
    document.edit.undo()
    assert (panel.printer.value(), document.project.plate_settings.layer_height) == (None, 0.2)
    document.edit.redo()
    panel.boxes["exposure"].setValue(3.5)
    choose(panel.printer, "sl1s")
    assert panel.boxes["exposure"].value() == 2
    choose(panel.printer, "mars-5")
    user.settle()

    dialog = user.window.export_dialog
    user.window.commands["export"].trigger()
    assert dialog.format.value() == "goo" and not dialog.export_button.isEnabled()
    user.wait_until(dialog.export_button.isEnabled)
    assert "1 island" in dialog.caution.text() and dialog.export_button.text() == "Export anyway"
    choose(dialog.format, "png")
    assert dialog.format.value() == "png" and "1 island" in dialog.caution.text()
    choose(dialog.format, "goo")
    assert "ml of resin" in dialog.estimate.text() and dialog.untried.isVisible()
    dialog.path.setText(str(tmp_path / "a.pm5"))
    user.click(dialog.export_button)
    assert "UVtools" in dialog.refusal.text()
    dialog.path.setText(str(tmp_path / "a.goo"))
    user.click(dialog.export_button)
    user.settle()
    assert read_goo(tmp_path / "a.goo").exposures[0] == 3.5

    key = document.project.parts[0].key
    document.edit.change_part(key, stretch=(30.0, 1.0, 1.0))
    user.settle()
    assert "too wide" in document.notices.texts("warning")[-1]
    user.window.commands["export"].trigger()
    user.settle()
    assert "too wide" in dialog.refusal.text() and not dialog.export_button.isEnabled()
    dialog.reject()
    document.edit.undo()
    user.settle()
    assert not document.notices.texts("warning")

    user.window.close()
    assert json.loads((tmp_path / "window.json").read_text())["version"] == 1
    printer = launch(model, saved_at=tmp_path / "window.json").document.project.printer
    assert (printer.name, printer.settings.exposure) == ("mars-5", 3.5)


def test_a_typed_printer_holds_for_that_run_only(launch, tmp_path):
    typed, saved_at = PrinterOverrides(load_printer("sl1s"), {"exposure": 3}), tmp_path / "window.json"
    window = open_window([], Overrides({"check": True, "engine": "cpu"}, printer=typed), saved_at)
    project = window.document.project
    window.document.cancel()
    window.close()
    assert (project.printer.settings.exposure, project.settings.layer_height) == (3, 0.05)
    assert {"traps", "cups"} <= project.checks.kinds and "overhangs" not in project.checks.kinds
    saved = Preferences.load(saved_at)
    assert (saved.printer, saved.settings.layer_height, saved.checks.kinds) == (None, 0.2, frozenset())


def test_a_printer_adds_traps_and_cups_to_the_checks_that_are_on(launch, tmp_path):
    user = launch(save(tmp_path / "a.stl", block((0, 0, 0), (8, 8, 8))), layer_height=0.5, hollow=2)
    edit, chooser = user.document.edit, user.window.settings.printer.printer
    edit.change_checks(kinds=frozenset({"islands"}))
    user.settle()
    assert "traps, in the Resin job, is off" in user.window.inspector.problems.hint.text()
    choose(chooser, "mars-5")
    user.settle()
    assert [cells[0] for cells in user.problems] == ["Trap"]
    edit.undo()
    assert (edit.project.printer, edit.project.checks.kinds) == (None, {"islands"})


def test_a_printer_leaves_a_typed_layer_height_that_is_the_default(launch, tmp_path):
    user = launch(save(tmp_path / "a.stl", block((0, 0, 0), (4, 4, 1))), layer_height=0.2)
    choose(user.window.settings.printer.printer, "mars-5")
    project = user.document.project
    assert (project.printer.name, project.settings.layer_height) == ("mars-5", 0.2)


def test_enter_chooses_from_a_drop_down_list(launch, frame):
    user = launch(frame)
    user.choose_job("resin")
    chooser = user.window.settings.printer.printer
    chooser.showPopup()
    for key in (Qt.Key.Key_End, Qt.Key.Key_Return):
        user.qtbot.keyClick(chooser.view(), key)
    assert user.document.project.printer.name == "sl1s"


def test_stale_layers_make_no_printer_file(launch, tmp_path):
    user = launch(save(tmp_path / "a.stl", block((0, 0, 0), (4, 4, 1))), layer_height=0.1)
    document, dialog = user.document, user.window.export_dialog
    document.printing.choose(load_printer("mars-5"))
    document.edit.change_settings(layer_height=0.05)
    document.cancel()
    user.window.commands["export"].trigger()
    dialog.path.setText(str(tmp_path / "a.goo"))
    user.settle()
    assert dialog.refusal.text() == "Slice again first." and not dialog.export_button.isEnabled()
    document.slice_again()
    user.wait_until(dialog.export_button.isEnabled)
    user.click(dialog.export_button)
    user.settle()
    assert len(read_goo(tmp_path / "a.goo").masks) == 20


def test_the_dialog_follows_the_layers_that_the_file_will_have(launch, tmp_path):
    post, slab = block((0, 0, 0), (0.5, 0.5, 3)), block((0, 0, 3), (11, 11, 13))
    user = launch(save(tmp_path / "a.stl", post, slab), offset=-0.5)
    panel, dialog = user.window.settings.printer, user.window.export_dialog
    choose(panel.printer, "sl1")
    user.settle()
    assert panel.boxes["wait"].isHidden() and not panel.boxes["exposure"].isHidden()
    assert "1.0 ml of resin, about 4 min" in panel.estimate.text()
    user.window.commands["export"].trigger()
    user.settle()
    assert "about 4 min" in dialog.estimate.text() and "blank layers 1–3" in dialog.caution.text()
    choose(dialog.layers, "range")
    dialog.last.setValue(2)
    user.settle()
    assert "nothing to print" in dialog.refusal.text() and not dialog.export_button.isEnabled()
    dialog.last.setValue(5)
    dialog.path.setText(str(tmp_path / "a.sl1"))
    user.settle()
    user.click(dialog.export_button)
    user.settle()
    assert [mask.any() for mask in read_sl1(tmp_path / "a.sl1").masks] == [True, True]
    assert "Exported 2 layers" in user.document.notices.texts("warning")[-1]


def test_a_typed_file_wins_over_the_project_s_printer_in_the_window(application, qtbot, frame, tmp_path):
    own, project = tmp_path / "mine.toml", tmp_path / "a.layerscope"
    own.write_text('format = "goo"\npixels = [400, 200]\nsize = [40, 30, 50]\n[settings]\nexposure = 7.5\n')
    saved = project_of([frame]).with_settings(layer_height=1, engine="cpu")
    write_project(saved.with_printer(load_printer(own, exposure=2.2)), project)
    window = open_window([project], Overrides(printer=PrinterOverrides.of(str(own), {})), None)
    qtbot.waitUntil(lambda: bool(window.document.project.parts), timeout=120_000)
    printer = window.document.project.printer
    window.document.cancel()
    window.close()
    assert printer.settings.exposure == 7.5


def test_the_print_of_a_project_with_a_kit_is_questioned_before_it_is_written(launch, tmp_path):
    user = launch(save(tmp_path / "a.stl", block((0, 0, 0), (9, 9, 6))), quick=False, engine="cpu")
    document, dialog = user.document, user.window.export_dialog
    choose(user.window.findChild(SettingsPanel).printer.printer, "mars-5")
    document.kit_edit.switch(True), user.settle()
    user.window.commands["export"].trigger()
    choose(dialog.format, "goo"), user.wait_until(dialog.export_button.isEnabled)
    assert "3 mm are unusually thick" in dialog.caution.text() and "Make no kit" in dialog.caution.text()
    assert dialog.export_button.text() == "Export anyway" and not dialog.layers.isVisible()
    dialog.reject()

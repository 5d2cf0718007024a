from app.plate.resin import Resin
from app.printers import load_printer
from app.printers.catalogue import PrinterOverrides
from app.projects import saved_resins
from app.projects.overrides import Overrides
from app.projects.resins import resin_folder
from app.ui.main import open_window
from app.ui.panels.resin_choice import NameDialog
from tests.app.ui.dialogs.test_export import choose
from tests.app.ui.measures import is_in_sight
from tests.pictures import block, save

MARS = load_printer("mars-5")


def exposures():
    return {one.name: one.values["exposure"] for one in saved_resins(MARS)[0]}


def test_resins_are_saved_chosen_renamed_and_deleted_and_all_can_be_undone(launch, tmp_path):
    model = save(tmp_path / "a.stl", block((0, 0, 0), (4, 4, 0.1)))
    resin_folder(MARS).mkdir(parents=True)
    (resin_folder(MARS) / "Broken.toml").write_text("=")
    user = launch(model, saved_at=tmp_path / "window.json", quick=False, engine="cpu")
    document, settings = user.document, user.window.settings
    printer, resin = settings.printer, settings.printer.resin
    assert not resin.box.isVisible()

    def name(action, text):
        action.trigger()
        dialog = next(one for one in user.window.findChildren(NameDialog) if one.isVisible())
        dialog.name.setText("none")
        assert not dialog.button.isEnabled()
        dialog.name.setText(text)
        verb = dialog.button.text()
        dialog.button.click()
        return verb

    def undo_by_notice():
        dict(document.notices)["resin"].offer[1]()

    choose(printer.printer, "mars-5")
    assert resin.box.currentText() == "Default resin" and "Broken.toml" in resin.complaints.text()
    assert is_in_sight(resin.box) and not resin.delete.isEnabled()
    settings.fields["shrinkage"].setValue(2)
    settings.fields["elephant_foot"].setValue(0.1)
    assert resin.box.currentText() == "Unsaved resin"
    assert user.window.reminders.texts == ["Elephant foot 0.1 mm", "Enlarged for 2% shrinkage"]
    name(resin.save, "broken")
    assert "another name" in document.notices.texts("error")[0] and not exposures()
    assert name(resin.save, "Grey") == "Save"
    printer.boxes["exposure"].setValue(4)
    assert resin.box.currentText() == "Changed: Grey"
    name(resin.save, "Clear")
    assert exposures() == {"Clear": 4, "Grey": 2.5} and resin.box.currentText() == "Clear"

    choose(resin.box, "none")
    assert (printer.boxes["exposure"].value(), settings.fields["shrinkage"].text()) == (2.5, "Off")
    document.edit.undo()
    assert resin.box.currentText() == "Clear"
    choose(printer.printer, None)
    assert not user.window.reminders.texts
    choose(printer.printer, "mars-5")
    assert resin.box.currentText() == "Clear"

    assert name(resin.rename, "grey") == "Replace" and exposures() == {"grey": 4}
    undo_by_notice()
    assert exposures() == {"Clear": 4, "Grey": 2.5} and resin.box.currentText() == "Clear"
    project = document.project
    resin.delete.trigger()
    assert exposures() == {"Grey": 2.5} and document.project is project
    undo_by_notice()
    user.settle()
    user.window.close()
    again = launch(model, saved_at=tmp_path / "window.json", quick=False, engine="cpu")
    assert again.window.settings.printer.resin.box.currentText() == "Clear"


GREY = Resin.checked("Grey", MARS, {"exposure": 3.1, "layer_height": 0.1, "shrinkage": 5, "shrinkage_z": 8})


def test_each_printer_comes_back_with_its_own_resin_also_in_the_next_run(launch, tmp_path):
    model, stored = save(tmp_path / "a.stl", block((0, 0, 0), (4, 4, 0.2))), tmp_path / "window.json"
    other = load_printer("photon-mono-x")
    tough = Resin.checked("Tough", other, {"exposure": 1.9, "layer_height": 0.08, "shrinkage": 2})
    user = launch(model, saved_at=stored, quick=False, engine="cpu")
    printing = user.document.printing
    printing.choose(MARS), printing.resins.choose(GREY), printing.choose(other)
    assert not user.document.project.resin.compensates
    printing.resins.choose(tough), printing.choose(None), printing.choose(MARS)
    assert user.document.project.resin.values == GREY.values
    printing.change("exposure", 3.3), printing.choose(other)
    assert user.document.project.resin.values == tough.values
    user.document.edit.change_settings(shrinkage=3.0)
    user.settle(), user.window.close()

    window = open_window([model], Overrides(printer=PrinterOverrides.of("mars-5", {})), stored)
    try:
        assert window.document.project.resin.values == {**GREY.values, "exposure": 3.3}
        window.document.printing.choose(other)
        assert window.document.project.resin.values == {**tough.values, "shrinkage": 3.0}
    finally:
        window.abandon()


def test_a_kit_and_a_resin_keep_their_own_thicknesses(launch, frame):
    document = launch(frame).document
    document.printing.choose(MARS), document.printing.resins.choose(GREY), document.kit_edit.switch(True)
    assert document.project.plate_settings.layer_height == 3 and document.project.resin.values == GREY.values
    document.printing.resins.save("Grey")
    assert saved_resins(MARS)[0] == [GREY]
    tough = Resin.checked("Tough", MARS, {"exposure": 2.2, "layer_height": 0.08})
    document.printing.resins.choose(tough)
    assert document.project.plate_settings.layer_height == 3
    document.kit_edit.switch(False)
    assert document.project.resin.values == tough.values

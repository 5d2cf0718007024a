from PySide6.QtCore import Qt

from app.ui.panels.settings import SettingsPanel
from tests.app.ui.dialogs.test_export import choose
from tests.app.writers.printer_files import read_masks
from tests.pictures import block, save


def test_printers_stand_under_their_makers_with_their_routes_and_export_by_them(launch, tmp_path):
    user = launch(save(tmp_path / "a.stl", block((0, 0, 0), (4, 4, 0.1))), quick=False, engine="cpu")
    box, dialog = user.window.findChild(SettingsPanel).printer.printer, user.window.export_dialog
    rows = [(box.itemText(row), box.itemData(row)) for row in range(box.count())]
    assert rows[:3] == [("No printer", ""), ("Anycubic", ""), ("Anycubic Photon M3", ".pm3")]
    assert ("Anycubic Photon Mono 2", ".sl1, to convert to .pm3n") in rows
    user.choose_job("resin")
    box.showPopup()
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        user.qtbot.keyClick(box.view(), key)
    user.settle()
    assert user.document.project.printer.name == "photon-m3"

    for name, ending, route in (
        ("photon-mono-2", "sl1", "convert to .pm3n"),
        ("photon-mono", "pwmo", "Anycubic"),
    ):
        choose(box, name)
        user.settle()
        user.window.commands["export"].trigger()
        assert route in dialog.format.currentText() and dialog.path.text().endswith(f".{ending}")
        user.wait_until(dialog.export_button.isEnabled)
        user.click(dialog.export_button)
        user.settle()
        assert len(read_masks(tmp_path / f"a-layers.{ending}")) == 2

import json
import threading

import numpy as np
import pytest
import shapely
import svgelements
from PySide6.QtCore import QPoint, Qt

from app.kit import KitOptions, making, nesting
from app.projects.overrides import Overrides
from app.ui.main import open_window
from app.ui.widgets import theme
from tests.pictures import block, matches, save

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def steps(tmp_path):
    """At 3 mm: two plates of 40 × 30, on them two of 20 × 30, and a crumb beside the top one."""
    shapes = block((0, 0, 0), (40, 30, 6)), block((0, 0, 6), (20, 30, 12)), block((30, 2, 9), (32, 4, 12))
    return save(tmp_path / "steps.stl", *shapes)


def set_up_kit(user, **lengths):
    panel = user.window.settings.kit
    user.choose_job("kit")
    user.click(panel.switch)
    for name, text in lengths.items():
        user.type_into(panel.boxes[name], text)
    user.settle()


def pixel(area, point):
    return QPoint(*np.round(area.camera.to_pixels(point, area.view_size)).astype(int).tolist())


def on_sheets(user, number):
    outline = user.document.kit.nested.laid_out.drawing.cuts[number - 1][0]
    return pixel(user.window.views.sheets, outline.mean(axis=0))


def shows(user, area, colour):
    return matches(user.look(area), theme.current().pictures[colour]).sum()


def test_selecting_a_piece_in_any_view_selects_it_in_the_others(launch, steps):
    user = launch(steps, layer_height=3.0)
    views, selection, cursor = user.window.views, user.document.kit_selection, user.document.cursor
    assert not (views.sheets.isVisible() or user.window.settings.kit.switch.isVisible())
    set_up_kit(user, pins="3")
    sheets = views.sheets
    assert views.sheet_figures.text().startswith("1 sheet, 6% used")
    assert "× 9 mm" in user.window.settings.kit.account.text().replace("\N{NO-BREAK SPACE}", " ")
    assert "Glued on as a lid: piece 4" in user.window.settings.kit.account.text()
    assert shows(user, views.layer, "dowel") and not shows(user, sheets, "piece")

    user.click(sheets, on_sheets(user, 2))
    assert (selection.piece.number, cursor.index) == (2, 1)
    assert all(shows(user, area, "piece") > 100 for area in (sheets, views.model, views.layer))

    user.press(Key.Key_X)
    user.settle()
    top = selection.shown.drawing.heights(selection.spread)[3, 1]
    user.click(views.model, pixel(views.model, (10, 15, top)))
    user.settle()
    assert (selection.piece.shape.area, cursor.index) == (pytest.approx(600), 3)
    assert views.sheet_figures.text() == f"Piece {selection.piece.number}: layer 4, sheet 1"
    assert not user.document.edit.holds_selection

    user.press(Key.Key_X)
    user.settle()
    user.click(views.model, pixel(views.model, (30, 0, 1.5)))
    user.settle()
    assert (selection.piece.number, cursor.index) == (1, 0)

    user.click_problem(next(n for n, row in enumerate(user.problems) if row[0].startswith("Small piece")))
    assert (selection.piece.shape.area, cursor.index) == (pytest.approx(4, abs=0.01), 3)

    before = on_sheets(user, 1)
    user.drag(sheets, before, before + QPoint(40, 10))
    assert on_sheets(user, 1) == before + QPoint(40, 10) and selection.piece.number != 1


def test_dowels_that_show_are_listed_and_drawn_in_3d(launch, steps):
    user = launch(steps, layer_height=3.0)
    set_up_kit(user, pins="3")
    model = user.window.views.model
    user.document.cursor.go_to(3)
    user.settle()

    def rows():
        return [row for row in user.problems if row[0].startswith("Exposed dowel end")]

    assert not rows() and not shows(user, model, "exposed")
    user.tick(user.window.settings.kit.ticks["hide_ends"])
    user.settle()
    assert len(rows()) >= 2 and shows(user, model, "exposed") > 20


def test_the_window_opens_with_a_kit_that_was_typed(launch, steps):
    window = open_window([steps], Overrides({"engine": "cpu"}, kit={"sheet": (300, 200), "pins": 4}), None)
    assert window.document.project.kit == KitOptions(sheet=(300, 200), pins=4)
    assert window.document.edit.history.undo_label is None
    window.close()


def test_pins_are_added_moved_removed_undone_and_saved(launch, steps, tmp_path):
    user = launch(steps, layer_height=3.0)
    document, layer = user.document, user.window.views.layer
    document.kit_edit.remembered = KitOptions(pins=3)
    set_up_kit(user)
    document.cursor.go_to(0)
    automatic = document.kit.made.kit.dowels

    def by_hand():
        user.settle()
        return [(one.x, one.y) for one in document.kit.made.kit.dowels if one.added is not None]

    def near(*points):
        return [pytest.approx(point, abs=0.5) for point in points]

    layer.setFocus()
    user.press(Key.Key_I)
    user.click(layer, pixel(layer, (39.2, 15)))
    assert "too near the edge" in document.notices.texts("warning")[-1] and not by_hand()
    user.click(layer, pixel(layer, (33, 8)))
    assert by_hand() == near((33, 8)) and "pins" not in dict(document.notices)
    user.drag(layer, pixel(layer, (33, 8)), pixel(layer, (33, 20)))
    assert by_hand() == near((33, 20))
    user.press(Key.Key_Delete)
    assert not by_hand()
    user.press(Key.Key_Delete)
    assert document.project.parts
    user.press(Key.Key_Z, CONTROL)
    assert by_hand() == near((33, 20))
    user.click(layer, pixel(layer, (automatic[0].x, automatic[0].y)))
    user.press(Key.Key_Backspace)
    user.settle()
    edited = document.kit.made.kit.dowels
    assert automatic[0] not in edited and len(edited) == len(automatic)
    user.press(Key.Key_Escape)
    assert not layer.pins.is_on and user.window.commands["remove"].shortcuts()

    document.edit.project_path = path = tmp_path / "steps.layerscope"
    user.press(Key.Key_S, CONTROL)
    user.settle()
    user.window.commands["restore_pins"].trigger()
    user.settle()
    assert document.kit.made.kit.dowels == automatic and user.window.isWindowModified()
    user.window.files.open([path])
    user.settle()
    assert document.kit.made.kit.dowels == edited


def test_sheets_stay_faded_while_they_wait_for_a_pin_and_go_with_a_cancel(launch, steps, monkeypatch):
    user = launch(steps, layer_height=3.0)
    document, sheets = user.document, user.window.views.sheets
    document.kit_edit.remembered = KitOptions(sheet=(100, 80), pins=3)
    user.window.commands["kit"].trigger()
    user.settle()
    go_on, real = threading.Event(), making.make_kit
    monkeypatch.setattr(making, "make_kit", lambda *given, **how: go_on.wait(120) and real(*given, **how))
    document.kit_edit.add_pin(0, (33, 8))
    faded = sheets.stale_badge.isVisible(), sheets.nested, sheets.message.isVisible()
    document.cancel()
    go_on.set()
    assert faded == (True, None, False)
    assert not sheets.stale_badge.isVisible() and sheets.message.text() == "Making the kit was cancelled."
    user.window.files.workspace.note_models(1, added=False)


def test_nesting_is_cancelled_and_only_the_sheets_on_show_are_exported(launch, steps, tmp_path, monkeypatch):
    (remembered := tmp_path / "window.json").write_text(
        json.dumps({"version": 1, "export": {"format": "svg"}})
    )
    user = launch(steps, saved_at=remembered, layer_height=3.0)
    document, dialog, sheets = user.document, user.window.export_dialog, user.window.views.sheets
    dialog.ask()
    assert dialog.options().tile == 5
    dialog.path.setText(str(tmp_path / "chosen" / "plain.svg"))
    user.click(dialog.make_kit)
    user.turn_to(user.window)
    user.settle()
    assert user.window.settings.kit.thickness.isVisible() and not dialog.isVisible()
    assert shows(user, sheets, "material")

    go_on, real = threading.Event(), nesting.nest
    monkeypatch.setattr(nesting, "nest", lambda *given, **how: go_on.wait(120) and real(*given, **how))
    user.type_into(user.window.settings.kit.boxes["gap"], "7")
    assert user.window.status.text.text().startswith("Nesting") and sheets.nested is None
    user.press(Key.Key_Escape)
    go_on.set()
    assert not shows(user, sheets, "material") and sheets.message.text() == "Nesting was cancelled."
    dialog.ask()
    assert dialog.writes_sheets and not dialog.export_button.isEnabled()
    assert dialog.typed_path() == tmp_path / "chosen" / "steps-kit" and sheets.resume.isVisible()
    user.click(dialog.make_kit)
    user.settle()
    assert dialog.export_button.isEnabled() and not dialog.make_kit.isVisible()
    dialog.reject()

    monkeypatch.setattr("app.writers.kits.nest", None)
    monkeypatch.setattr(nesting, "nest", None)
    dialog.ask()
    dialog.path.setText(str(tmp_path / "kit"))
    user.click(dialog.export_button)
    user.settle()
    assert "Exported 1 sheet" in document.notices.texts("success")[-1]
    drawing = svgelements.SVG.parse(tmp_path / "kit" / "sheet-01.svg", ppi=25.4)
    cuts = [
        one for one in drawing.elements() if isinstance(one, svgelements.Shape) and one.stroke == "#ff0000"
    ]
    written = sorted((box[0], 200 - box[3]) for box in (one.bbox() for one in cuts))
    shown = sorted(tuple(shapely.bounds(one.cut)[:2]) for one in document.kit.nested.sheets[0].placed)
    assert np.array(written) == pytest.approx(np.array(shown), abs=0.01)

    dialog.ask()
    dialog.format.setCurrentText("DXF for cutters")
    dialog.path.setText(str(tmp_path / "kit"))
    user.click(dialog.export_button)
    user.settle()
    assert "left in place: sheet-01.svg." in document.notices.texts("warning")[-1]

    dialog.ask()
    dialog.format.setCurrentText("Common Layer Interface, text")
    user.tick(dialog.base_layer)
    user.click(dialog.export_button)
    user.settle()
    assert "$$LAYERS/5" in (tmp_path / "kit.cli").read_text() and document.exporting.choices.base_layer
    user.window.files.workspace.note_models(1, added=False)

"""What a newcomer meets on the way to a mended mesh, a good orientation or a hollow print."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog

from app.document.tools.dragging import Drag
from app.printers import load_printer
from tests.app.orienting.parts import stool, written
from tests.app.ui.measures import is_in_sight
from tests.pictures import block, save, without_right_wall
from viewer.gizmos.motions import Shift, Turn


@pytest.fixture
def cube(tmp_path):
    return save(tmp_path / "cube.stl", block((0, 0, 0), (12, 12, 12)))


def test_the_first_window_leaves_room_for_its_title_bar(launch, cube):
    window = launch(cube, wait=False).window
    window.docks.start_from({})
    assert window.screen().availableSize().height() - window.height() >= 40


def test_a_long_number_is_rounded_to_fit_but_keeps_its_value(launch, cube):
    user = launch(cube)
    user.window.commands["select_all"].trigger()
    user.settle()
    box = user.window.placement.position[0]
    user.type_into(box, "-123.4567")
    assert box.text() in ("X -123.46", "X -123.5", "X -123")
    assert box.fontMetrics().horizontalAdvance(box.text()) < box.lineEdit().width()
    rounded = box.cleanText()
    box.interpretText()
    box.setFocus()
    assert (box.text(), user.document.edit.selected.position[0]) == ("X -123.4567", -123.4567)
    user.type_into(box, rounded)
    assert user.document.edit.selected.position[0] == float(rounded)


def test_hollowing_is_in_sight_takes_a_typed_wall_and_offers_to_drain(launch, cube):
    user = launch(cube)
    settings, notices = user.window.settings, user.window.notices
    user.choose_job("resin")
    wall = settings.fields["hollow"]
    user.wait_until(lambda: is_in_sight(wall))
    wall.setFocus(Qt.FocusReason.MouseFocusReason)
    user.click(wall.lineEdit())
    user.wait_until(lambda: wall.lineEdit().selectedText() == "Solid")
    user.qtbot.keyClicks(wall, "3\r")
    user.settle()
    assert user.stack.hollowed_volume and "liquid resin" in notices.text.text()
    user.click(notices.offer)
    user.settle()
    assert len(user.stack.drilled) == 1 and "sealed" not in dict(user.document.notices)
    user.document.edit.undo()
    user.settle()
    assert "sealed" in dict(user.document.notices)
    user.tick(settings.checks["traps"])
    assert user.window.inspector.layer["Flagged"] != "Nothing"
    user.settle()
    assert user.problems[0][0] == "Trap" and "sealed" not in dict(user.document.notices)


def test_nothing_passes_for_known_before_it_is(launch, cube):
    user = launch(cube, layer_height=12.0)
    document, inspector = user.document, user.window.inspector
    assert user.window.scrubber.number.text() == "1"
    document.edit.change_checks(kinds=frozenset({"traps"}))
    user.settle()
    document.edit.change_checks(kinds=frozenset({"traps", "cups"}))
    assert inspector.layer["Flagged"] == "Nothing so far"
    document.printing.choose(load_printer("mars-5"))
    document.edit.change_settings(layer_height=6.0)
    assert "ml of resin" not in user.window.settings.printer.estimate.text()
    user.settle()
    assert "ml of resin" in user.window.settings.printer.estimate.text()
    assert inspector.layer["Flagged"] == "Nothing"
    assert inspector.problems.hint.text() == "None found. The check for islands is off."


def test_filled_holes_lead_on_to_saving_the_mesh(launch, tmp_path):
    user = launch(save(tmp_path / "holed.stl", without_right_wall(block((0, 0, 0), (9, 9, 3)))))
    panel = user.window.inspector.problems
    assert not panel.save_mesh.isVisible()
    user.click(panel.fill_holes)
    user.settle()
    assert panel.save_mesh.isVisible()
    user.click(panel.save_mesh)
    dialog = user.window.findChild(QFileDialog)
    assert dialog.windowTitle() == "Save the mended mesh"
    dialog.reject()
    user.document.edit.undo()
    user.settle()
    assert (panel.fill_holes.isVisible(), panel.save_mesh.isVisible()) == (True, False)


def test_orientations_say_whether_they_fit_and_stay_on_the_screen(launch, tmp_path):
    user = launch(written(stool(), tmp_path / "stool.stl"))
    dialog, printer = user.window.orientations, load_printer("mars-5")
    user.document.printing.choose(printer)
    dialog.ask()
    room = dialog.screen().availableGeometry()
    dialog.move(QPoint(0, room.bottom() - dialog.frameGeometry().height()))
    user.wait_until(lambda: dialog.cards and dialog.settled)
    assert dialog.frameGeometry().bottom() <= room.bottom()

    def misfits(size):
        user.document.printing.choose(replace(printer, size=size))
        # Another pixel takes another search.
        user.wait_until(lambda: dialog.cards and dialog.settled)
        cards = {card.figures["Height"]: card for card in dialog.cards.values()}
        return [card.misfit.text() for height, card in cards.items() if height == "10.0 mm"]

    # Upright or upside down it is 20 × 16 × 10.
    assert misfits((21, 17, 11)) == [""]
    assert misfits((17, 21, 11)) == ["Fits after a quarter turn"]
    assert misfits((21, 17, 9)) == ["Too large for the printer"]


def test_a_drags_note_has_the_sign_of_its_box(launch, cube):
    document = launch(cube, axis="y").document
    for motion, note, field, shown in (
        (Turn(1, 15), "-15°", "rotation", (0, 0, -15)),
        (Turn(0, 15), "+15°", "rotation", (15, 0, 0)),
        (Shift(0, 4, 0), "+0, -4 mm", "position", (0, 0, -4)),
    ):
        drag = Drag(document.transform, document.edit, document.edit.selected.key)
        drag.follow(motion)
        assert (drag.note, getattr(drag.parts[0].part, field)) == (note, pytest.approx(shown))
        document.cancel()

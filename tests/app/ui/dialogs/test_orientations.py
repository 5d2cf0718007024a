import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QScreen

from app.printers import load_printer
from app.ui.dialogs import orientations
from app.ui.widgets import theme
from tests.app.orienting.parts import block, stool, united, written
from viewer.rendering.device import NoAdapterError


@pytest.fixture
def user(launch, tmp_path):
    return launch(written(stool(), tmp_path / "stool.stl"))


def cards_of(user):
    dialog = user.window.orientations
    user.wait_until(lambda: dialog.cards and dialog.settled)
    return list(dialog.cards.values())


def painted(user, card, kind="overhangs"):
    """How many pixels have its hue."""
    colour = np.array(list(bytes.fromhex(theme.current().pictures[kind][1:])))
    pixels = user.look(card.picture)[..., :3] + 1.0
    return np.count_nonzero(pixels @ colour / np.linalg.norm(pixels, axis=2) / np.linalg.norm(colour) > 0.997)


def test_a_click_applies_an_orientation_and_undo_takes_it_back(user, monkeypatch):
    monkeypatch.setattr(QScreen, "availableGeometry", lambda _: QRect(0, 0, 1280, 720))
    user.press(Qt.Key.Key_O)
    best, *_ = cards = cards_of(user)
    (present,) = [card for card in cards if card.isChecked()]
    assert (best.title.text(), best.figures["On the bed"], present.figures["Overhang"]) == (
        "Best",
        "320 mm²",
        "285 mm²",
    )
    view = user.window.views.model
    assert not user.window.orientations.geometry().intersects(QRect(view.mapToGlobal(QPoint()), view.size()))
    assert painted(user, best) < 20 < 500 < painted(user, present)
    user.turn_to(user.window.orientations)
    for _ in range(2):
        user.click(best)
        user.settle()
        assert (user.stack.areas[0], best.isChecked(), present.isChecked()) == (320, True, False)
    user.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    user.settle()
    assert (user.stack.areas[0], best.isChecked(), present.mark.text()) == (16, False, "As it lies now")


def test_a_bridge_has_its_own_figure_and_colour(launch, tmp_path):
    legs = block((0, 0, 0), (2, 20, 18)), block((18, 0, 0), (20, 20, 18))
    user = launch(written(united(*legs, block((0, 0, 18), (20, 20, 20))), tmp_path / "arch.stl"))
    user.press(Qt.Key.Key_O)
    (present,) = [card for card in cards_of(user) if card.isChecked()]
    assert (present.figures["Overhang"], present.figures["Bridges"]) == ("0 mm²", "280 mm²")
    assert painted(user, present) < 20 < 200 < painted(user, present, "bridges")


def test_a_part_with_supports_is_offered_tilts_that_outlast_a_click(launch, tmp_path):
    user = launch(written(block((0, 0, 0), (14, 10, 3)), tmp_path / "slab.stl"))
    user.document.printing.choose(load_printer("sl1"))
    user.document.edit.change_settings(supports="light")
    user.press(Qt.Key.Key_O)
    best, *_ = cards = cards_of(user)
    assert not best.isChecked() and int(best.figures["Tips"]) >= 3
    user.click(best)
    user.settle()
    assert cards_of(user) == cards and best.isChecked()
    assert user.document.result.sliced.solid.bounds[0, 2] == pytest.approx(6)


def test_escape_cancels_and_the_dialog_follows_the_model(user):
    dialog, document = user.window.orientations, user.document
    key = document.edit.selected.key
    user.press(Qt.Key.Key_O)
    task = document.orienting.task
    user.qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    assert (task.cancel.cancelled, dialog.isVisible()) == (True, False)
    dialog.ask()
    cards_of(user)
    document.transform.add_shape("box", negative=True)
    assert not dialog.cards
    assert not user.window.commands["orient"].isEnabled()
    document.edit.undo()
    document.edit.change_part(key, scale=2.0)
    assert cards_of(user)[0].figures["On the bed"] == "1,280 mm²"
    document.edit.remove_part(key)
    assert not dialog.isVisible()


def test_the_figures_need_no_adapter(user, monkeypatch):
    def no_view():
        raise NoAdapterError("none")

    monkeypatch.setattr(orientations, "ModelView", no_view)
    user.press(Qt.Key.Key_O)
    best = cards_of(user)[0]
    assert ("no graphics adapter" in best.picture.text(), best.figures["Height"]) == (True, "10.0 mm")

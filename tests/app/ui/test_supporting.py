import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from app.plate.view import View
from app.printers import load_printer
from app.projects import read_project, write_project
from app.ui.widgets import theme
from tests.app.ui.dialogs.test_export import choose
from tests.app.ui.measures import is_in_sight
from tests.app.ui.views.test_transform_tool import click_on, pixel_of
from tests.pictures import block, matches, save

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
LIFT = 6


@pytest.fixture
def user(launch, tmp_path):
    """With a slab on medium supports."""
    user = launch(save(tmp_path / "slab.stl", block((0, 0, 0), (12, 8, 3))), layer_height=0.25)
    user.document.printing.choose(load_printer("mars-5"))
    choose(user.window.settings.fields["supports"], "medium")
    user.settle()
    return user


def own_tips(user):
    user.settle()
    return [
        (*np.round(tip.point, 0), tip.diameter)
        for tip in user.document.supporting.tips
        if not tip.is_automatic
    ]


def test_supports_with_no_printer_lead_to_one(launch, frame):
    user = launch(frame)
    settings = user.window.settings
    user.choose_job("resin")
    user.press(Key.Key_U, CONTROL)
    assert user.window.views.model.tool is None and settings.printer.printer.hasFocus()
    choose(settings.fields["supports"], "light")
    user.settle()
    assert settings.supports.summary.text() == "Supports need a printer" and user.stack.supports is None
    (notice,) = (one for _, one in user.document.notices if one.level == "warning")
    settings.fields["supports"].setFocus(), notice.offer[1]()
    assert settings.printer.printer.hasFocus()


def test_supports_are_counted_have_their_colour_and_can_be_hidden(user):
    panel, views, supports = user.window.settings.supports, user.window.views, user.stack.supports
    resin = (user.stack.volume - 12 * 8 * 3) / 1000
    assert panel.summary.text() == f"{len(supports.tips)} tips, {resin:.2g} ml" and is_in_sight(panel.summary)
    assert "has been tried on a printer" in panel.account.text()

    def shares():
        colour = theme.current().pictures["supports"]
        return [matches(user.look(area), colour, 3).mean() for area in (views.model, views.layer)]

    user.document.cursor.go_to(2)
    assert min(shares()) > 0.02 and "Supports" in views.legend.text()
    user.press(Key.Key_U)
    assert max(shares()) < 0.002 and views.layer.picture.notes[0][2] == "The supports are hidden"


def test_a_tip_is_added_moved_resized_saved_and_deleted_by_mouse_and_keys(user, tmp_path):
    window, bar = user.window, user.window.views.support_bar
    choose(window.settings.fields["supports"], "none")
    user.document.transform.set_height(user.document.project.parts[0].key, LIFT)
    user.press(Key.Key_U, CONTROL)
    user.settle()
    click_on(user, (3, 4, LIFT))
    assert own_tips(user) == [(3, 4, LIFT, 0.4)]
    camera = window.views.model.camera
    user.drag(window.views.model, pixel_of(user, (3, 4, LIFT)), pixel_of(user, (9, 5, LIFT)))
    assert own_tips(user) == [(9, 5, LIFT, 0.4)] and window.views.model.camera == camera
    user.type_into(bar.diameter, "0.8")
    assert own_tips(user) == [(9, 5, LIFT, 0.8)]
    write_project(window.files.workspace.snapshot(View()), tmp_path / "held.layerscope")
    assert read_project(tmp_path / "held.layerscope").parts[0].tips == user.document.project.parts[0].tips
    user.press(Key.Key_Delete)
    assert own_tips(user) == [] and len(user.document.project.parts) == 1
    user.press(Key.Key_Z, CONTROL)
    assert own_tips(user) == [(9, 5, LIFT, 0.8)]


def test_a_tip_that_could_not_be_placed_gives_its_reason_and_can_be_removed(user):
    bar, on_top = user.window.views.support_bar, (6, 4, LIFT + 3)
    user.document.edit.change_part(user.document.project.parts[0].key, tips=(((6, 4, 3), 0.4, "add"),))
    user.press(Key.Key_U, CONTROL)
    user.settle()
    (failed,) = (one for one in user.stack.supports.unsupportable if one.position is not None)
    assert failed.reason in bar.reason.text() and bar.reason.isVisible()
    colour = user.window.views.model.grab().toImage().pixelColor(pixel_of(user, on_top))
    assert colour.red() > 2 * colour.green()
    click_on(user, on_top)
    user.click(bar.remove)
    assert own_tips(user) == [] and not bar.reason.isVisible()


def test_a_face_that_is_kept_free_is_painted(user):
    user.press(Key.Key_U, CONTROL | Qt.KeyboardModifier.ShiftModifier)
    user.settle()
    click_on(user, (6, 0, LIFT + 1.5))
    x, y = pixel_of(user, (2, 0, LIFT + 2)).toTuple()
    red, green, blue, _ = user.look(user.window.views.model)[y, x]
    assert red > blue > green and "kept_free" in user.window.views.model.picture.legend
    user.click(user.window.views.support_bar.clear)
    assert not user.document.project.parts[0].free_faces


def test_a_raised_part_keeps_its_height_when_it_is_dragged(user):
    area, on_part = user.window.views.model, (1, 0, LIFT + 0.5)
    click_on(user, on_part)
    assert area.transform_tool.gizmo().middle == pytest.approx((6, 4, LIFT + 1.5))
    user.drag(area, at := pixel_of(user, on_part), at + QPoint(30, 0))
    user.settle()
    ((x, _, z),) = (part.position for part in user.document.project.parts)
    assert x > 0 == z and user.stack.supports.tips and user.stack.boundaries[-1] == LIFT + 3


def test_an_island_s_row_has_a_button_that_supports_it(launch, tmp_path):
    hook = block((0, 0, 0), (3, 3, 10)), block((0, 0, 8), (9, 3, 10)), block((7, 0, 6), (9, 3, 10))
    user = launch(save(tmp_path / "hook.stl", *hook), layer_height=0.25)
    user.document.printing.choose(load_printer("mars-5"))
    user.document.edit.change_checks(kinds=frozenset({"islands"}))
    user.settle()
    table = user.window.inspector.problems.table
    button = table.model().index(0, 3)
    assert button.data(Qt.ItemDataRole.ToolTipRole) == "Support it"
    user.click(table.viewport(), table.visualRect(button).center())
    assert len(own_tips(user)) == 1 and not user.problems


def test_through_the_section_a_tip_goes_on_the_cavity_s_roof_and_is_permanent(launch, tmp_path):
    user = launch(save(tmp_path / "cube.stl", block((0, 0, 0), (14, 14, 14))), layer_height=0.25, hollow=2)
    user.document.printing.choose(load_printer("mars-5"))
    user.press(Key.Key_S)
    user.press(Key.Key_U, CONTROL)
    user.settle()
    click_on(user, (7, 7, 13))
    assert own_tips(user) == []
    click_on(user, (7, 9, 12))
    assert own_tips(user) == [(7, 9, 12, 0.4)] and user.window.reminders.texts[-1] == "1 tip by hand"
    assert "Permanent, in the cavity: 1 tip." in user.window.settings.supports.account.text()

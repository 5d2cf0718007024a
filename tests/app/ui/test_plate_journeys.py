"""Filling a plate by mouse and keyboard, saving it, and finding it again."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QInputDialog, QSpinBox

from app.printers import load_printer
from tests.app.projects.plates import rings
from tests.app.ui.shell.test_project_files import dialog, name_the_file
from tests.app.ui.views.test_transform_tool import click_on, let_go, move_through, pixel_of
from tests.pictures import block, save

Key, LEFT, CONTROL = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


def choose(user, name):
    """From the context menu that is open, or from one of its submenus."""
    menu, action = user.window.commands.menus["Context"], user.window.commands[name]
    user.wait_until(menu.isVisible)
    if action not in menu.actions():
        inner = next(one for one in menu.actions() if one.menu() and action in one.menu().actions())
        user.click(menu, menu.actionGeometry(inner).center())
        menu = inner.menu()
        user.wait_until(menu.isVisible)
    user.click(menu, menu.actionGeometry(action).center())
    user.settle()


def right_click(user, point):
    user.qtbot.mouseClick(user.window.views.model, Qt.MouseButton.RightButton, pos=pixel_of(user, point))


def click_row(user, row, modifier=Qt.KeyboardModifier.NoModifier, *, on_tick=False):
    parts = user.window.models.list
    parts.scrollToItem(parts.item(row))
    rect = parts.visualItemRect(parts.item(row))
    place = QPoint(rect.left() + 9, rect.center().y()) if on_tick else rect.center()
    user.qtbot.mouseClick(parts.viewport(), LEFT, modifier, place)
    user.settle()
    return place


def rows(user):
    parts = user.window.models.list
    items = map(parts.item, range(parts.count()))
    return [(item.text(), item.data(Qt.ItemDataRole.UserRole), item.checkState()) for item in items]


def top_of(user, part):
    box = user.document.result.boxes[part.key]
    return np.append(box.mean(axis=0)[:2], box[1, 2])


def reopened(user, launch, path):
    """Asserts that all is as it was."""
    user.turn_to(user.window)
    user.press(Key.Key_S, CONTROL)
    name_the_file(user, path)
    user.settle()
    again = launch(path, quick=False)
    assert (rows(again), rings(again.stack)) == (rows(user), rings(user.stack))
    assert again.document.project.screen == user.document.project.screen
    assert again.window.jobs.name == user.window.jobs.name and not again.document.edit.holds_selection
    return again


def test_one_part_of_nine_is_hollowed_and_all_is_found_again(launch, tmp_path):
    user = launch(save(tmp_path / "cube.stl", block((0, 0, 0), (20, 20, 20))))
    user.document.printing.choose(load_printer("mars-5"))
    user.settle()
    right_click(user, (10, 0, 5))
    choose(user, "copies")
    user.turn_to(asking := dialog(user, QInputDialog))
    user.type_into(asking.findChild(QSpinBox), "9")
    user.settle()
    user.turn_to(user.window)
    assert user.stack[0].outers == 9 and user.document.printing.refusal is None

    user.press(Key.Key_Escape)
    user.press(Key.Key_End)
    user.settle()
    fifth = user.document.project.parts[4]
    click_on(user, top := top_of(user, fifth))
    user.type_into(user.window.settings.fields["hollow"], "2")
    user.settle()
    assert (user.stack[10].outers, user.stack[10].holes) == (9, 1)
    assert [marks for _, marks, _ in rows(user)] == [""] * 4 + ["hollow"] + [""] * 4

    move_through(user, top, away := top + np.array([0, 70, 0]))
    let_go(user, away)
    assert "beyond the back edge" in user.document.printing.refusal
    user.click(user.window.arrange)
    user.settle()
    assert user.document.printing.refusal is None and user.stack[10].holes == 1
    reopened(user, launch, tmp_path / "nine.layerscope")


def test_a_hole_stays_in_its_part_which_is_turned_and_arranged(launch, tmp_path):
    brick = save(tmp_path / "brick.stl", block((0, 0, 0), (20, 10, 10)))
    user = launch(save(tmp_path / "slab.stl", block((-60, 0, 0), (-30, 30, 4))), brick)
    user.press(Key.Key_End)
    user.settle()
    right_click(user, (3, 5, 10))
    choose(user, "negative_box")
    assert [text for text, _, _ in rows(user)] == ["slab.stl", "brick.stl", "    Box"]
    user.turn_to(user.window)
    user.press(Key.Key_L, CONTROL)
    user.settle()
    click_on(user, (3, 0, 5))
    user.click(user.window.arrange)
    user.settle()
    # The hole now lies level, from 3.5 to 6.5 mm, and parts its brick in two.
    assert user.stack.areas[[0, 5, 9]].tolist() == [1100, 170, 200] and user.stack[5].outers == 2
    assert user.stack.size[0] == pytest.approx(55)
    reopened(user, launch, tmp_path / "hole.layerscope")


def test_several_parts_are_selected_hidden_grouped_and_removed_in_the_list(launch, tmp_path):
    cubes = [block((20 * at, 0, 0), (20 * at + 10, 10, 4)) for at in range(4)]
    user = launch(save(tmp_path / "four.stl", *cubes))
    viewport, edit = user.window.models.list.viewport(), user.document.edit

    def menu_at(place):
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, viewport.mapToGlobal(place))
        QApplication.sendEvent(viewport, event)

    menu_at(click_row(user, 0))
    choose(user, "split")
    click_row(user, 0)
    click_row(user, 2, CONTROL)
    click_row(user, 2, on_tick=True)
    assert (user.stack[0].outers, len(edit.selection)) == (2, 2)
    menu_at(click_row(user, 0, on_tick=True))
    choose(user, "group")
    assert [text for text, _, _ in rows(user)] == [
        "Group 1",
        "    four #1",
        "    four #3",
        "four #2",
        "four #4",
    ]
    click_row(user, 1)
    assert [part.name for part in edit.selected_parts] == ["four #1"]
    click_row(user, 0)
    user.qtbot.mouseClick(user.window.views.model, LEFT, CONTROL, pixel_of(user, (65, 0, 0.5)))
    user.settle()
    assert [part.name for part in edit.selected_parts] == ["four #1", "four #3", "four #4"]
    user = reopened(user, launch, tmp_path / "four.layerscope")
    click_row(user, 0)
    user.press(Key.Key_Delete)
    user.settle()
    assert [text for text, _, _ in rows(user)] == ["four #2", "four #4"]

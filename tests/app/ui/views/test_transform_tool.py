import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from tests.pictures import block, save

Key, LEFT, CONTROL = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def user(launch, tmp_path):
    """With a brick and a tower, sliced on the GPU."""
    brick = save(tmp_path / "brick.stl", block((0, 0, 0), (20, 10, 6)))
    user = launch(brick, save(tmp_path / "tower.stl", block((40, 0, 0), (52, 8, 30))), engine="gpu")
    user.window.views.fill_with("model")
    user.settle()
    yield user
    assert (user.stack.engine, dict(user.stack.fallbacks)) == ("gpu", {})


def pixel_of(user, point):
    area = user.window.views.model
    return QPoint(*area.camera.to_pixels(point, area.view_size).round().astype(int).tolist())


def click_on(user, point):
    user.click(user.window.views.model, pixel_of(user, point))
    user.settle()


def move_through(user, *points):
    """The button stays down."""
    area = user.window.views.model
    user.qtbot.mousePress(area, LEFT, pos=pixel_of(user, points[0]))
    for point in points[1:]:
        before = user.document.project
        user.qtbot.mouseMove(area, pixel_of(user, point))
        user.wait_until(lambda before=before: user.document.project != before)
        user.settle()


def let_go(user, point):
    user.qtbot.mouseRelease(user.window.views.model, LEFT, pos=pixel_of(user, point))
    user.settle()


def boxes(user):
    return [box.ravel().round(6).tolist() for box in user.document.result.boxes.values()]


def held_name(user):
    return user.document.edit.selected.name if user.window.views.model.transform_tool.gizmo() else None


def test_a_model_moves_only_once_it_was_clicked_and_the_layers_follow(user):
    area, start, on_brick = user.window.views.model, boxes(user), np.array([1, 0, 1])
    user.drag(area, at := pixel_of(user, on_brick), at + QPoint(20, 0))
    user.settle()
    camera = area.camera
    assert boxes(user) == start and camera.azimuth == -36 and held_name(user) is None

    click_on(user, (46, 0, 25))
    assert held_name(user) == "tower.stl" == user.window.models.list.currentItem().text()
    click_on(user, on_brick)
    assert held_name(user) == "brick.stl"
    user.press(Key.Key_Home)
    move_through(user, on_brick, on_brick + np.array([0, -9, 0]), end := on_brick + np.array([-5, -12, 0]))
    drawn = area.picture_scene.stack
    assert np.concatenate(drawn[0].rings).min(axis=0).tolist() == [-5, -12]
    assert [box.value() for box in user.window.placement.position] == [-5, -12, 0]
    let_go(user, end)
    assert boxes(user) == [[-5, -12, 0, 15, -2, 6], start[1]] and area.camera == camera

    user.press(Key.Key_Z, CONTROL)
    user.settle()
    assert boxes(user) == start and not user.window.commands["undo"].isEnabled()
    user.click(area, QPoint(area.width() - 5, 5))
    user.settle()
    assert held_name(user) is None


def test_a_ring_turns_a_model_onto_the_bed_and_escape_takes_a_drag_back(user):
    area, start = user.window.views.model, boxes(user)
    click_on(user, (46, 0, 25))
    gizmo = area.transform_tool.gizmo()
    radius = np.linalg.norm(gizmo.all[-1].points[0] - gizmo.middle)
    around_y = [
        gizmo.middle + radius * np.array([np.sin(angle), 0, np.cos(angle)])
        for angle in np.radians([-45, -5, 46])
    ]
    move_through(user, *around_y[:2])
    assert len(area.picture_scene.stack) == 31 and area.stale_badge.isVisible()
    user.press(Key.Key_Escape)
    let_go(user, around_y[2])
    assert boxes(user) == start and not user.window.commands["undo"].isEnabled()

    move_through(user, *around_y)
    let_go(user, around_y[2])
    assert boxes(user)[1] == [31, 0, 0, 61, 8, 12] and user.document.edit.selected.rotation == (0, 90, 0)
    assert user.window.commands["undo"].text() == "&Undo turn" and not area.stale_badge.isVisible()
    user.press(Key.Key_Z, CONTROL)
    user.settle()
    assert boxes(user) == start


def test_a_square_scales_a_model_on_its_foot(user):
    click_on(user, (46, 0, 25))
    gizmo = user.window.views.model.transform_tool.gizmo()
    square = gizmo.all[0].points[0]
    move_through(user, square, halfway := (square + gizmo.middle) / 2)
    let_go(user, halfway)
    assert boxes(user)[1] == [43, 2, 0, 49, 6, 15]


def test_a_clicked_face_goes_onto_the_bed(user):
    lay_flat, start = user.window.commands["lay_flat"], boxes(user)
    user.press(Key.Key_L, CONTROL)
    user.settle()
    user.click(user.window.views.model, QPoint(5, 5))
    user.settle()
    assert lay_flat.isChecked() and "Click the face" in user.window.notices.text.text()
    click_on(user, (46, 0, 25))
    assert boxes(user) == [start[0], [40, -11, 0, 52, 19, 8]]
    assert user.document.edit.selected.rotation == (90, 0, 0)
    assert not lay_flat.isChecked() and not user.window.notices.isVisible()
    user.press(Key.Key_Z, CONTROL)
    user.settle()
    user.press(Key.Key_L, CONTROL)
    user.press(Key.Key_Escape)
    user.settle()
    assert boxes(user) == start and not lay_flat.isChecked()


def test_a_second_click_reaches_the_negative_within(user):
    user.window.commands["negative_box"].trigger()
    placement = user.window.placement
    for box, mm in zip(placement.sizes, "444", strict=True):
        user.type_into(box, mm)
    user.settle()
    assert user.stack.volume == 1200 - 64 + 2880
    user.window.views.model.setFocus()
    user.press(Key.Key_Escape)
    names = []
    for _ in range(3):
        click_on(user, (8.5, 3, 1.5))
        names.append(held_name(user))
    assert names == ["brick.stl", "Box", "brick.stl"]


def test_a_raised_model_says_so_and_can_be_dropped(user):
    click_on(user, (46, 0, 25))
    height = user.window.placement.position[2]
    user.type_into(height, "20")
    user.settle()
    assert user.window.notices.text.text() == "tower.stl hovers 20 mm above the bed."
    user.press(Key.Key_D)
    user.settle()
    assert (height.value(), len(user.stack), user.window.notices.isVisible()) == (0, 30, False)


@pytest.fixture
def dragging(user):
    """The brick is 9 mm to the front, and the button is down."""
    click_on(user, (1, 0, 1))
    move_through(user, (1, 0, 1), (1, -9, 1))
    yield user
    let_go(user, (1, -9, 1))


@pytest.mark.parametrize("cause", ["dialog", "hidden view", "lost release"])
def test_a_drag_whose_release_cannot_come_ends_where_it_is(dragging, cause):
    user, area = dragging, dragging.window.views.model
    if cause == "dialog":
        user.press(Key.Key_S, CONTROL)
        user.turn_to(chooser := user.window.findChild(QFileDialog))
        chooser.reject()
    elif cause == "hidden view":
        user.press(Key.Key_V)
    else:
        at, none = QPointF(5, 5), Qt.MouseButton.NoButton
        move = QMouseEvent(QEvent.Type.MouseMove, at, at, none, none, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(area, move)
    user.settle()
    assert not (user.document.dragging or area.transform_tool.is_gripping)
    assert user.window.files.workspace.state.parts[0].position == (0, -9, 0)


def test_another_button_or_a_view_key_does_not_disturb_a_drag(dragging):
    user, area = dragging, dragging.window.views.model
    camera = area.camera
    user.press(Key.Key_1)
    assert area.camera == camera
    user.qtbot.mouseClick(area, Qt.MouseButton.RightButton, pos=pixel_of(user, (1, -9, 1)))
    assert user.document.dragging and area.is_dragged


def test_escape_lets_go_of_a_model_that_was_clicked_in_the_list(user):
    models = user.window.models.list
    user.click(models.viewport(), models.visualItemRect(models.item(1)).center())
    models.setFocus()
    assert held_name(user) == "tower.stl"
    user.press(Key.Key_Escape)
    assert held_name(user) is None

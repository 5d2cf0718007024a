import threading

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from gpu_pipeline import CancelledError
from tests.pictures import block, bluish, matches, save
from viewer.scene.palette import DARK
from viewer.views.model_view import ModelView

Key, LEFT_BUTTON, SHIFT = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier


def pixel(area, point):
    return QPoint(*area.camera.to_pixels(point, area.view_size).round().astype(int).tolist())


def colour_at(user, point):
    area = user.window.views.model
    return user.look(area)[pixel(area, point).y(), pixel(area, point).x()]


def top_grip(area):
    return area.section_plane.frame(area.document.result.surface.bounds)[2:].mean(axis=0)


@pytest.fixture
def cut_open(launch, tmp_path):
    """A cube of 20 mm with a cavity from y = 12 to 18, and the section at y = 10."""
    cavity = block((4, 12, 4), (16, 18, 16))
    cavity.invert()
    user = launch(save(tmp_path / "cube.stl", block((0, 0, 0), (20, 20, 20)), cavity), layer_height=4)
    user.press(Key.Key_End)
    user.document.view.set_display(section=True)
    user.settle()
    return user


def test_the_section_follows_the_mouse_and_opens_a_cavity(cut_open):
    user, area = cut_open, cut_open.window.views.model
    camera, grip = area.camera, top_grip(area)
    assert matches(colour_at(user, (10, 10, 10)), DARK["cpu"], 3)
    user.qtbot.mouseMove(area, pixel(area, grip))
    assert area.cursor().shape() == Qt.CursorShape.OpenHandCursor

    user.drag(area, pixel(area, grip), pixel(area, grip + np.array([0, 5, 0])))
    assert area.section_plane.shift == pytest.approx(5, abs=0.3) and area.camera == camera
    assert not matches(colour_at(user, (10, 15, 10)), DARK["cpu"], 10)
    assert matches(colour_at(user, (2, 15, 10)), DARK["cpu"], 3)

    user.drag(area, pixel(area, top_grip(area)), pixel(area, grip + np.array([0, -25, 0])))
    assert area.section_plane.shift == pytest.approx(-10)
    user.drag(area, pixel(area, (10, 0, 10)), pixel(area, (15, 0, 10)))
    assert area.section_plane.shift == pytest.approx(-10) and area.camera != camera


def test_seen_face_on_dragging_up_pushes_the_section_away(cut_open):
    user, area = cut_open, cut_open.window.views.model
    for side, way in (("front", 1), ("back", -1)):
        area.turn_to(side)
        before, start = area.section_plane.shift, pixel(area, top_grip(area))
        user.drag(area, start, start - QPoint(0, 30))
        moved = area.section_plane.shift - before
        assert moved == pytest.approx(way * 30 * area.camera.mm_per_pixel(area.view_size))


def test_keys_move_and_turn_the_section_and_so_does_a_drag_with_shift(cut_open):
    user, area = cut_open, cut_open.window.views.model
    for key in (Key.Key_Right, Key.Key_Right, Key.Key_Right, Key.Key_Left):
        user.press(key)
    user.press(Key.Key_Right, SHIFT)
    user.settle()
    plane = area.picture_scene.section_plane
    assert (plane.shift, plane.angle) == pytest.approx((0.4, 105))
    start = pixel(area, top_grip(area))
    user.qtbot.mousePress(area, LEFT_BUTTON, SHIFT, start)
    end = QPointF(start - QPoint(50, 0))
    move = QMouseEvent(
        QEvent.Type.MouseMove, end, area.mapToGlobal(end), Qt.MouseButton.NoButton, LEFT_BUTTON, SHIFT
    )
    QApplication.sendEvent(area, move)
    user.qtbot.mouseRelease(area, LEFT_BUTTON, SHIFT, end.toPoint())
    assert area.section_plane.angle == 75


def test_a_section_that_is_switched_on_faces_the_camera(cut_open):
    user, area = cut_open, cut_open.window.views.model
    user.document.view.set_display(section=False)
    area.turn_to("right")
    user.document.view.set_display(section=True)
    assert matches(colour_at(user, (10, 6, 10)), DARK["cpu"], 3)
    assert not matches(colour_at(user, (10, 15, 10)), DARK["cpu"], 10)


def test_a_click_picks_a_painted_problem_and_a_drag_does_not(launch, tmp_path):
    shapes = block((0, 0, 0), (10, 10, 4)), block((20, 0, 2), (30, 10, 4)), block((40, 0, 2), (45, 10, 4))
    user = launch(save(tmp_path / "floating.stl", *shapes))
    user.document.edit.change_checks(kinds=frozenset({"islands"}))
    area, picked = user.window.views.model, []
    area.problem_picked.connect(picked.append)
    user.press(Key.Key_End)
    for side, point in (
        ("bottom", (42, 5, 2)),
        ("bottom", (25, 5, 2)),
        ("bottom", (5, 5, 0)),
        ("top", (25, 5, 4)),
    ):
        area.turn_to(side)
        user.settle()
        user.click(area, pixel(area, point))
        user.settle()
    user.drag(area, pixel(area, (25, 5, 4)), pixel(area, (5, 5, 4)))
    user.settle()
    assert picked == [1, 0, -1, -1]


@pytest.mark.parametrize("axis", ["z", "y"])
def test_the_indicator_has_the_axis_of_slicing_upright(launch, frame, axis):
    user = launch(frame, axis=axis)
    user.window.views.model.turn_to("front")
    corner = user.look(user.window.views.model)[-80:, :80]
    rows, columns = np.nonzero(matches(corner, DARK[f"{axis}_axis"]))
    assert rows.mean() < 25 and abs(columns.mean() - 40) < 2


def test_a_large_new_result_is_shown_as_a_draft_first(launch, frame, monkeypatch):
    drafts, draw = [], ModelView.draw
    monkeypatch.setattr("app.ui.views.picture_area._POINTS_WORTH_A_DRAFT", 10)
    monkeypatch.setattr(
        ModelView, "draw", lambda *given, **how: drafts.append(how["draft"]) or draw(*given, **how)
    )
    launch(frame)
    assert drafts[0] and not drafts[-1]


def test_moving_on_cancels_the_slow_picture_that_would_follow_a_draft(launch, frame, monkeypatch):
    user, draw, begun, cancelled = launch(frame, engine="gpu"), ModelView.draw, threading.Event(), []
    area = user.window.views.model

    def slow_once(*given, draft, cancel):
        if cancel is not None and not begun.is_set():
            begun.set()
            while not cancel.cancelled:
                begun.wait()
            cancelled.append(True)
            raise CancelledError
        return draw(*given, draft=draft, cancel=cancel)

    monkeypatch.setattr(ModelView, "draw", slow_once)
    monkeypatch.setattr("app.ui.views.picture_area._PATIENCE_AT_REST_S", 0)
    user.press(Key.Key_Home)
    user.wait_until(begun.is_set)
    user.press(Key.Key_End)
    assert bluish(colour_at(user, (9, 8, 6)))
    assert cancelled and area.picture_scene.index == 7


def test_another_model_gets_the_section_through_its_middle(launch, frame, tmp_path):
    user = launch(frame)
    area = user.window.views.model
    user.press(Key.Key_S)
    user.press(Key.Key_Right)
    user.type_into(user.window.settings.fields["layer_height"], "2")
    user.settle()
    assert area.section_plane.shift > 0
    user.window.files.open([save(tmp_path / "small.stl", block((0, 0, 0), (3, 3, 3)))])
    user.settle()
    assert area.section_plane.shift == 0

"""The 3D view: orbiting, picking problems and moving the section."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent

from app.document.document import Document
from app.document.events import Change
from app.document.worker import Post
from app.ui.views.axis_indicator import ROOM, paint_axes
from app.ui.views.picture_area import PictureArea
from viewer.cameras import OrbitCamera
from viewer.model_view import ModelView
from viewer.scene import Scene
from viewer.section import SectionPlane
from viewer.section_grip import DEGREES_PER_TURN, SectionGrip

_SECTION_KEYS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_KEY_PRESSES_ACROSS_THE_PART = 100


class ModelArea(PictureArea):
    camera: OrbitCamera
    problem_picked = Signal(int)
    """A row of `picture_scene.problems`, or -1 for a click beside them all."""

    def __init__(self, document: Document, post: Post) -> None:
        self.section_plane = SectionPlane()
        super().__init__(document, post, ModelView, OrbitCamera())
        self.setAccessibleName("3D view")
        self.setMouseTracking(True)
        self._grip: SectionGrip | None = None
        self._had_section = document.display.section
        document.events.listen(Change.DISPLAY, self._face_new_section)

    def scene(self) -> Scene | None:
        scene = super().scene()
        return scene and replace(scene, section_plane=self.section_plane.within(scene.surface.bounds))

    def start_over(self) -> None:
        self.section_plane = replace(self.section_plane, shift=0)
        super().start_over()

    def fit(self) -> None:
        if (result := self.document.result) is not None:
            self.move_camera(self.camera.framing(result.surface.bounds, result.surface.radius))

    def frame(self, bounds: NDArray[np.float64]) -> None:
        self.move_camera(self.camera.framing(bounds))

    def turn_to(self, view: str) -> None:
        self.move_camera(self.camera.turned_to(view))

    def move_section(self, plane: SectionPlane) -> None:
        self.section_plane = plane
        self.redraw()

    def drag(self, right: float, down: float, event: QMouseEvent) -> None:
        if self._grip is not None:
            turning = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.move_section((self._grip.turned_to if turning else self._grip.moved_to)(_pixel(event)))
        elif event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers():
            self.move_camera(self.camera.orbited(right, down))
        else:
            self.move_camera(self.camera.panned(right, down, self.view_size))

    def zoom(self, factor: float, pixel: tuple[float, float]) -> None:
        self.move_camera(self.camera.zoomed(factor, pixel, self.view_size))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._grip = self._grip_at(event) if event.buttons() == Qt.MouseButton.LeftButton else None
        self._show_cursor(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._show_cursor(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.is_click(event) and self._grip is None:
            pixel = _pixel(event)
            self.ask_view(lambda view: view.problem_at(pixel), self.problem_picked.emit)
        self._grip = None
        self._show_cursor(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        way, result = _SECTION_KEYS.get(Qt.Key(event.key())), self.document.result
        if way is None or result is None or not self.document.display.section:
            super().keyPressEvent(event)
            return
        bounds = result.surface.bounds
        plane = self.section_plane.within(bounds)
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.move_section(plane.turned(way * DEGREES_PER_TURN))
        else:
            step = 2 * plane.reach(bounds) / _KEY_PRESSES_ACROSS_THE_PART
            self.move_section(replace(plane, shift=plane.shift + way * step))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.picture_scene is not None:
            # The layers' Z is whichever of the model's axes it was sliced along.
            in_layers = np.sign(self.picture_scene.stack.transform[:3, :3]).T
            with QPainter(self) as painter:
                middle = QPointF(ROOM, self.height() - ROOM)
                paint_axes(painter, middle, in_layers @ self.picture_camera.axes.T)

    def _face_new_section(self) -> None:
        if self.document.display.section and not self._had_section:
            self.move_section(self.section_plane.facing(self.camera))
            self.setFocus()
        self._had_section = self.document.display.section

    def _grip_at(self, event: QMouseEvent) -> SectionGrip | None:
        if (result := self.document.result) is None or not self.document.display.section:
            return None
        bounds = result.surface.bounds
        plane = self.section_plane.within(bounds)
        return SectionGrip.at(_pixel(event), plane, bounds, self.camera, self.view_size)

    def _show_cursor(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        elif not event.buttons() and self._grip_at(event):
            self.setCursor(Qt.CursorShape.OpenHandCursor)
        else:
            self.unsetCursor()


def _pixel(event: QMouseEvent) -> tuple[float, float]:
    return event.position().x(), event.position().y()

"""The 3D view: orbiting, picking problems and models, and moving the section."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent

from app.document.document import Document
from app.document.events import Change
from app.document.notices import Notice
from app.document.worker import Post
from app.ui.views.axis_indicator import ROOM, paint_axes
from app.ui.views.drill_tool import click_to_drill, paint_holes
from app.ui.views.hand_tool import HandTool, Sight
from app.ui.views.picture_area import PictureArea
from viewer.cameras import OrbitCamera
from viewer.model_view import ModelView
from viewer.scene import Display, Scene
from viewer.section import SectionPlane
from viewer.section_grip import DEGREES_PER_TURN, SectionGrip

Tool = Literal["lay_flat", "drill"]

_HINTS = {
    "lay_flat": "Click the face that is to lie on the bed.",
    "drill": "Click the part to drill a hole, or a hole to remove it.",
}
_SECTION_KEYS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_KEY_PRESSES_ACROSS_THE_PART = 100


class ModelArea(PictureArea):
    camera: OrbitCamera
    problem_picked = Signal(int)
    """A row of `picture_scene.problems`, or -1 for a click beside them all."""
    tool_changed = Signal(object)

    def __init__(self, document: Document, post: Post) -> None:
        self.section_plane = SectionPlane()
        self._tool: Tool | None = None
        self.hand = HandTool(document, self._sight, self.update)
        super().__init__(document, post, ModelView, OrbitCamera())
        self.shown.connect(self.hand.picture_came)
        self.setAccessibleName("3D view")
        self.setMouseTracking(True)
        self._grip: SectionGrip | None = None
        self._had_section = document.display.section
        document.events.listen(Change.DISPLAY, self._face_new_section)
        document.events.listen(Change.PROJECT, self.update)

    def scene(self) -> Scene | None:
        scene = super().scene()
        if scene and self._tool:
            # Every face must be there to be clicked. Holes are only in the layers.
            whole = Display(
                mesh=self._tool == "lay_flat", section=scene.display.section and self._tool == "drill"
            )
            scene = replace(scene, index=len(scene.stack) - 1, bottom=0, display=whole, region=None)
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

    def use_tool(self, tool: Tool | None) -> None:
        """Clicks go to it, and no longer pick."""
        self._tool = tool
        if tool:
            self.document.notices.show(
                "tool", Notice("info", f"{_HINTS[tool]} Drag to look around, or press Esc.")
            )
            self.setFocus()
        else:
            self.document.notices.dismiss("tool")
        self.tool_changed.emit(tool)
        self.redraw()

    def drag(self, right: float, down: float, event: QMouseEvent) -> None:
        if self.hand.is_gripping:
            if self.is_dragged:
                self.hand.move(_pixel(event), snaps=not event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        elif self._grip is not None:
            turning = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.move_section((self._grip.turned_to if turning else self._grip.moved_to)(_pixel(event)))
        elif event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers():
            self.move_camera(self.camera.orbited(right, down))
        else:
            self.move_camera(self.camera.panned(right, down, self.view_size))

    def zoom(self, factor: float, pixel: tuple[float, float]) -> None:
        # A drag is measured in the view that it began in.
        if not self.hand.is_gripping:
            self.move_camera(self.camera.zoomed(factor, pixel, self.view_size))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if self.hand.is_gripping:
            return
        is_left = event.buttons() == Qt.MouseButton.LeftButton
        self._grip = self._grip_at(event) if is_left else None
        if is_left and self._grip is None and not self._tool:
            self.hand.press(_pixel(event))
        self._show_cursor(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if not event.buttons() and self.document.holds_selected and not self._tool:
            self.hand.hover(_pixel(event))
            self.update()
        self._show_cursor(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if self.is_click(event) and self._grip is None:
            self._click(_pixel(event))
        self._grip = None
        self.hand.release()
        self.update()
        self._show_cursor(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and not self.hand.is_gripping:
            self.use_tool(None)
            self.document.hold(None)
            return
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
            with QPainter(self) as painter:
                if self._tool is None:
                    self.hand.paint(painter, QRectF(self.rect()))
                elif self._tool == "drill" and (sight := self._sight()):
                    paint_holes(painter, sight)

    def _sight(self) -> Sight | None:
        result, scene = self.document.result, self.picture and self.scene()
        return Sight(result, scene, self.picture_camera, self.view_size) if result and scene else None

    def _click(self, pixel: tuple[float, float]) -> None:
        if self._tool == "drill":
            if sight := self._sight():
                self.ask_view(lambda _: click_to_drill(self.document, sight, pixel), lambda drill: drill())
            return
        if self._tool == "lay_flat":
            find_face = self.hand.click_face(pixel, partial(self.use_tool, None))
            self.ask_view(lambda _: find_face(), lambda lay: lay())
            return
        find_part = self.hand.click(pixel)

        def question(view: ModelView) -> tuple[int, Callable[[], None] | None]:
            row = view.problem_at(pixel)
            return row, find_part() if row < 0 else None

        def answered(answer: tuple[int, Callable[[], None] | None]) -> None:
            self.problem_picked.emit(answer[0])
            if hold := answer[1]:
                hold()

        self.ask_view(question, answered)

    def _face_new_section(self) -> None:
        if self.document.display.section and not self._had_section:
            self.move_section(self.section_plane.facing(self.camera))
            self.setFocus()
        self._had_section = self.document.display.section

    def _grip_at(self, event: QMouseEvent) -> SectionGrip | None:
        if (result := self.document.result) is None or not self.document.display.section or self._tool:
            return None
        bounds = result.surface.bounds
        plane = self.section_plane.within(bounds)
        return SectionGrip.at(_pixel(event), plane, bounds, self.camera, self.view_size)

    def _show_cursor(self, event: QMouseEvent) -> None:
        if self._grip is not None or self.hand.is_gripping:
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        elif self._tool:
            self.setCursor(Qt.CursorShape.CrossCursor)
        elif not event.buttons() and (
            self._grip_at(event) or (self.document.holds_selected and self.hand.hot)
        ):
            self.setCursor(Qt.CursorShape.OpenHandCursor)
        else:
            self.unsetCursor()


def _pixel(event: QMouseEvent) -> tuple[float, float]:
    return event.position().x(), event.position().y()

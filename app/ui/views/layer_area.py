"""The 2D view: panning, picking, measuring and pins, and its rulers and scale bar."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent

from app.document.base.worker import Post
from app.document.document import Document
from app.ui.views.measure_tool import MeasureTool
from app.ui.views.picture_area import LEFT_BUTTON, PictureArea
from app.ui.views.pin_tool import REACH_PIXELS, PinTool
from app.ui.views.rulers import RULER_HEIGHT, paint_rulers
from app.ui.widgets import theme
from app.ui.widgets.controls import label
from viewer.geometry.cameras import PlanCamera
from viewer.geometry.paths import Point
from viewer.scene import Scene
from viewer.views.plan_views import LayerView

_PICK_PIXELS, _LONGEST_SCALE_BAR = 6, 150


class LayerArea(PictureArea):
    camera: PlanCamera
    pointed = Signal(str)
    """Where the cursor is, in words."""
    tool_changed = Signal()

    def __init__(self, document: Document, post: Post) -> None:
        super().__init__(document, post, lambda: LayerView(lambda: post(self.redraw)), PlanCamera())
        self.setAccessibleName("Layer view")
        self.setMouseTracking(True)
        self.is_measuring = False
        self.pins = PinTool(document)
        self._measuring = MeasureTool(document)
        self.scale_bar = label(role="scale")
        self.scale_bar.setParent(self)
        self.scale_bar.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.scale_bar.hide()
        self._scaled_for: object = None
        self.shown.connect(self._show_scale)

    def scene(self) -> Scene | None:
        scene, traced = super().scene(), self.document.tracing.drawn
        return replace(scene, index=traced.trace.index, traced=traced) if scene and traced else scene

    def fit(self) -> None:
        if (result := self.document.result) is not None:
            growth = max(result.stack.settings.offset, 0)
            self.frame(result.bounds + np.array([[-growth], [growth]]))

    def frame(self, bounds: NDArray[np.float64]) -> None:
        self.move_camera(PlanCamera.framing(bounds))

    def use_tool(self, *, measuring: bool = False, pinning: bool = False) -> None:
        """With neither tool, clicks pick a region."""
        self.is_measuring = measuring
        self.pins.switch(pinning)
        self.setCursor(Qt.CursorShape.CrossCursor if measuring or pinning else Qt.CursorShape.ArrowCursor)
        self.tool_changed.emit()
        self._measuring.stop()

    def drag(self, right: float, down: float, event: QMouseEvent) -> None:
        is_left = event.buttons() == LEFT_BUTTON
        if self.pins.is_gripping and is_left:
            if self.is_dragged:
                self.pins.carry(self._point(event))
                self.update()
        elif not (self.is_measuring and is_left):
            super().drag(right, down, event)

    def zoom(self, factor: float, pixel: tuple[float, float]) -> None:
        if (result := self.document.result) is not None:
            self.move_camera(self.camera.zoomed(factor, pixel, self.view_size, result.stack.resolution))
            self._say_position(pixel)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if self.pins.is_on and event.button() == LEFT_BUTTON:
            self.pins.press(self._point(event), self._pin_reach)
            self.update()
        if self.is_measuring and event.button() == LEFT_BUTTON:
            self._measuring.press(self._point(event), self._pixel, snaps=_snaps(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._say_position(event.position().toTuple())
        if self.pins.is_on:
            is_on_a_pin = self.pins.is_gripping or self.pins.pin_near(self._point(event), self._pin_reach)
            self.setCursor(Qt.CursorShape.OpenHandCursor if is_on_a_pin else Qt.CursorShape.CrossCursor)
        is_drag = self.is_dragged and event.buttons() == LEFT_BUTTON
        self._measuring.move(self._point(event), self._pixel, snaps=_snaps(event), is_drag=is_drag)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != LEFT_BUTTON:
            return
        if self.pins.is_on:
            self.pins.release(self._point(event) if self.is_click(event) else None)
            self.update()
        elif self.is_measuring:
            self._measuring.release(
                self._point(event), self._pixel, is_click=self.is_click(event), snaps=_snaps(event)
            )
        elif self.is_click(event) and self.document.tracing.is_on:
            self.document.tracing.pick(self._point(event), _PICK_PIXELS * self._pixel)
        elif self.is_click(event):
            self.document.view.pick(self._point(event))

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit("")

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.picture is None:
            return
        with QPainter(self) as painter:
            paint_rulers(painter, self.picture_camera, self.view_size)
            if self.pins.is_on:
                self.pins.paint(painter, self.picture_camera, self.view_size)

    @property
    def _pixel(self) -> float:
        """The size of a pixel of the view, in millimetres."""
        return self.camera.mm_per_pixel(self.view_size)

    @property
    def _pin_reach(self) -> float:
        return REACH_PIXELS * self._pixel

    def _say_position(self, pixel: tuple[float, float]) -> None:
        x, y = self.camera.to_mm(pixel, self.view_size).tolist()
        places = max(2, math.ceil(-math.log10(self._pixel)))
        self.pointed.emit(f"x {x:.{places}f}   y {y:.{places}f} mm" if self.document.result else "")

    def _point(self, event: QMouseEvent) -> Point:
        x, y = self.camera.to_mm(event.position().toTuple(), self.view_size).tolist()
        return x, y

    def _show_scale(self) -> None:
        scale = self.picture_camera.mm_per_pixel(self.view_size)
        is_the_same, self._scaled_for = (scale, self.view_size) == self._scaled_for, (scale, self.view_size)
        if is_the_same and self.document.dragging and self.picture:
            return
        longest = scale * _LONGEST_SCALE_BAR
        decade = 10.0 ** math.floor(math.log10(longest))
        length = max((decade * times for times in (2, 5) if decade * times <= longest), default=decade)
        self.scale_bar.setText(f"{length:g} mm" if length > 0.09 else f"{length * 1000:g} µm")
        # The printer's pixels are black and white in both themes, and would hide the bar.
        background = theme.current().pictures["background"]
        backing = f"background: {background}" if self.document.project.is_for_resin else ""
        if backing != self.scale_bar.styleSheet():
            self.scale_bar.setStyleSheet(backing)
        height = self.scale_bar.sizeHint().height()
        self.scale_bar.setGeometry(
            12, self.height() - height - RULER_HEIGHT - 8, round(length / scale), height
        )
        self.scale_bar.setVisible(self.picture is not None)


def _snaps(event: QMouseEvent) -> bool:
    return not event.modifiers() & Qt.KeyboardModifier.ShiftModifier

"""The mouse on supports in the 3D view: tips and faces kept free, and the bar that goes with them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QFrame

from app.document.base.events import Change
from app.document.document import Document
from app.document.results.supports import ShownTip
from app.document.tools.supporting import Supporting
from app.ui.views.click_tools import Pixel, Reactions, Sight
from app.ui.widgets import theme
from app.ui.widgets.controls import label, show_text, small_button
from app.ui.widgets.inputs import NumberBox
from app.ui.widgets.layouts import column, row
from gpu_pipeline import toolkit
from viewer.overlays.supports import ball_radii
from viewer.scene.supports import SupportScene

SUPPORT_TOOLS = ("tips", "keep_free")
_REACH_PIXELS, _CROSS_PIXELS = 4, 5
# A tip is sunk into its part, and so lies a little behind the surface that is hit.
_SUNK_MM = 1.0


class SupportTool:
    def __init__(self, supporting: Supporting) -> None:
        self._supporting = supporting
        self.gripped: ShownTip | None = None
        self.carried_to: Pixel | None = None

    def edited(self, scene: SupportScene | None) -> SupportScene:
        """The scene with a ball on each tip."""
        tips = [tip for tip in self._supporting.tips if not tip.reason]
        rows = np.array([(*tip.point, tip.diameter) for tip in tips]).reshape(-1, 4)
        is_automatic = np.array([tip.is_automatic for tip in tips], bool)
        balls = {"tip": rows[is_automatic], "own_tip": rows[~is_automatic]}
        return replace(scene or SupportScene(), edited_tips=balls)

    def tip_at(self, sight: Sight, pixel: Pixel) -> ShownTip | None:
        """One that could not be placed may lie inside a part, and is reached through it."""
        if not (tips := self._supporting.tips):
            return None
        points = np.array([tip.point for tip in tips])
        apart = np.linalg.norm(sight.camera.to_pixels(points, sight.size) - pixel, axis=1)
        near = np.flatnonzero(apart <= _pixel_radii(tips, sight) + _REACH_PIXELS)
        hit = sight.solid_hit(pixel) if len(near) else None
        depths = np.linalg.norm(points - sight.camera.eye, axis=1)
        slack = _SUNK_MM + 2 * apart * sight.camera.mm_per_pixel(sight.size)
        is_seen = sight.is_visible(points) & (depths <= (hit.distance if hit else np.inf) + slack)
        return next(
            (tips[at] for at in near[np.argsort(apart[near])] if is_seen[at] or tips[at].reason), None
        )

    def press(self, sight: Sight, pixel: Pixel) -> None:
        self.gripped, self.carried_to = self.tip_at(sight, pixel), None

    def release(self, sight: Sight, pixel: Pixel, *, is_click: bool) -> Callable[[], Reactions]:
        """Gives the slow rest of the work, for the view's thread."""
        supporting, tip = self._supporting, self.gripped
        self.gripped = self.carried_to = None

        def reactions() -> Reactions:
            if tip and is_click:
                return [partial(supporting.select, None if tip == supporting.selected else tip)]
            if (hit := sight.surface_hit(pixel)) is None:
                return [partial(supporting.select, None)]
            place = sight.result, hit, sight.ray(pixel)
            return [partial(supporting.move, tip, *place) if tip else partial(supporting.add, *place)]

        return reactions

    def click_face(self, sight: Sight, pixel: Pixel) -> Reactions:
        hit, of_mesh = sight.surface_hit(pixel), sight.solid_hit(pixel)
        # A cavity has no faces.
        if not (hit and of_mesh and hit.distance == of_mesh.distance):
            return []
        marks = self._supporting.free_faces_after(sight.result, hit, sight.ray(pixel))
        return [partial(self._supporting.keep_free, hit, marks)]

    def paint(self, painter: QPainter, sight: Sight) -> None:
        """Crosses the tips that could not be placed, and rings the selected one and its new place."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        colours, camera = theme.current().pictures, sight.camera
        painter.setPen(QPen(QColor(colours["outside"]), 3))
        for tip in self._supporting.tips:
            if tip.reason and np.isfinite(middle := camera.to_pixels(tip.point, sight.size)).all():
                for arm in np.array([[1, 1], [1, -1]]) * _CROSS_PIXELS:
                    painter.drawLine(QPointF(*middle - arm), QPointF(*middle + arm))
        if held := self.gripped or self._supporting.selected:
            radius = float(_pixel_radii([held], sight)[0]) + _REACH_PIXELS
            places = camera.to_pixels(held.point, sight.size), self.carried_to
            for place, style in zip(places, (Qt.PenStyle.SolidLine, Qt.PenStyle.DotLine), strict=True):
                if place is not None and np.isfinite(place).all():
                    painter.setPen(QPen(QColor(colours["ink"]), 2, style))
                    painter.drawEllipse(QPointF(*place), radius, radius)


def _pixel_radii(tips: list[ShownTip], sight: Sight) -> np.ndarray:
    scale = sight.camera.mm_per_pixel(sight.size)
    return ball_radii(np.array([tip.diameter for tip in tips]), scale) / scale


class SupportBar(QFrame):
    """Lies on the 3D view while one of the two tools is on. The window adds their switches to `tools`."""

    def __init__(self, document: Document, done: Callable[[], None]) -> None:
        super().__init__()
        self._supporting = supporting = document.supporting
        self.setObjectName("floating")
        tip = "The diameter of the selected tip, or with none of the next"
        self.diameter = NumberBox(toolkit.LEAST_TIP, toolkit.GREATEST_TIP, 0.1, " mm", 2, tip)
        self.diameter.changed.connect(supporting.resize)
        self.diameter.editingFinished.connect(document.edit.history.end_gesture)
        tip = "How far around a click the surface is kept free. With 0, or larger triangles, the whole face"
        self.radius = NumberBox(0, 1000, 1, " mm", 1, tip)
        self.radius.setSpecialValueText("Face")
        self.radius.show_value(supporting.radius)
        self.radius.changed.connect(partial(setattr, supporting, "radius"))
        self.remove = small_button(
            "Remove", lambda: supporting.remove(supporting.selected), "Remove this tip"
        )
        self.clear = small_button("Clear all", supporting.clear, "Drop all edits of tips, and all free faces")
        self.tools, self._name = row(spacing=1), label(role="muted")
        self.reason = label(role="warning", wrap=True)
        first = row(self.tools, None, self.clear, small_button("Done", done, "Leave the tool (Esc)"))
        second = row(self._name, self.diameter, self.radius, self.remove, None, margins=(5, 0, 0, 0))
        self.setLayout(column(first, second, self.reason, margins=(3, 3, 3, 3), spacing=2))
        self._tool: str | None = None
        self.hide()
        document.events.listen(Change.PROJECT | Change.RESULT | Change.DISPLAY, self._show)

    def follow(self, tool: str | None) -> None:
        self._tool = tool
        self.setVisible(tool in SUPPORT_TOOLS)
        self._show()

    def _show(self) -> None:
        if self.isHidden():
            return
        supporting, is_for_tips = self._supporting, self._tool == "tips"
        tip = supporting.selected
        self._name.setText("Radius" if not is_for_tips else "This tip" if tip else "Next tip")
        for widget in (self.diameter, self.remove, self.radius):
            widget.setVisible(is_for_tips != (widget is self.radius))
        self.diameter.show_value(tip.diameter if tip else supporting.diameter)
        self.remove.setEnabled(tip is not None)
        self.clear.setEnabled(supporting.has_edits)
        reason = next((one.reason for one in ([tip] if tip else supporting.tips) if one.reason), None)
        show_text(
            self.reason, reason and f"{'This' if tip else 'A crossed'} tip could not be placed. {reason}"
        )

"""The 3D view: orbiting, picking problems, pieces and models, and moving the section."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPoint, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSlider

from app.document.base.events import Change, Events
from app.document.base.notices import Notice
from app.document.base.worker import Post
from app.document.document import Document
from app.document.kit.selection import KitSelection
from app.ui.views.click_tools import (
    Pixel,
    Reactions,
    Sight,
    click_to_drill,
    paint_holes,
    parts_under,
    piece_under,
)
from app.ui.views.painting import paint_axes
from app.ui.views.picture_area import LEFT_BUTTON, PictureArea
from app.ui.views.support_tool import SUPPORT_TOOLS, SupportTool
from app.ui.views.transform_tool import TransformTool
from app.ui.widgets.layouts import row
from viewer.geometry.cameras import OrbitCamera
from viewer.geometry.section import SectionPlane
from viewer.gizmos.section_grip import DEGREES_PER_TURN, SectionGrip
from viewer.scene import Display, Scene
from viewer.scene.kit import KitScene
from viewer.views.model_view import ModelView

Tool = Literal["lay_flat", "drill", "tips", "keep_free"]

_HINTS = {
    "lay_flat": "Click the face that is to lie on the bed.",
    "drill": "Click the part to drill a hole, or a hole to remove it.",
    "tips": "Click to add a tip, drag one to move it, or click one to resize or delete it.",
    "keep_free": "Click a face to keep automatic supports off it, or again to allow them.",
}
# The highest elevation at which the support tools begin, in degrees. Tips are on a part's underside.
_TO_SEE_TIPS = -20.0
_TOGGLING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
_SECTION_KEYS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_KEY_PRESSES_ACROSS_THE_PART = 100
# The highest elevation for an exploded view, in degrees. From higher up, pieces hide the gaps.
_TO_SEE_GAPS = 12.0
_SPREAD_STEPS = 100


class ModelArea(PictureArea):
    camera: OrbitCamera
    problem_picked = Signal(int)
    """A row of `picture_scene.problems`, or -1 for a click beside them all."""
    tool_changed = Signal(object)
    menu_wanted = Signal(QPoint)
    """With the place on the screen."""

    def __init__(self, document: Document, post: Post) -> None:
        self.section_plane = SectionPlane()
        self._tool: Tool | None = None
        self.transform_tool = TransformTool(document, self._sight, self.update, lambda: self.is_behind)
        self.support_tool = SupportTool(document.supporting)
        super().__init__(document, post, ModelView, OrbitCamera())
        self.shown.connect(self.transform_tool.picture_came)
        self.setAccessibleName("3D view")
        self.setMouseTracking(True)
        self._grip: SectionGrip | None = None
        self._had_section = document.view.display.section
        document.events.listen(Change.DISPLAY, self._face_new_section)
        document.events.listen(Change.PROJECT, self._follow_project)
        self.spread = SpreadSlider(document.kit_selection, document.events)
        self.overlay.addLayout(row(None, self.spread))
        self._fitted_spread = 0.0
        document.events.listen(Change.DISPLAY | Change.FINDINGS, self._follow_spread)

    def scene(self) -> Scene | None:
        scene = super().scene()
        if scene and self._tool:
            # A tool sees the whole part, so any face can be clicked. Drilling needs the layers' holes.
            is_laying, display = self._tool == "lay_flat", scene.display
            whole = Display(
                mesh=is_laying,
                section=display.section and not is_laying,
                supports=display.supports and self._tool in SUPPORT_TOOLS,
            )
            if self._tool in SUPPORT_TOOLS:
                scene = replace(scene, supports=self.support_tool.edited(scene.supports))
            scene = replace(scene, index=len(scene.stack) - 1, bottom=0, display=whole, region=None, kit=None)
        return scene and replace(scene, section_plane=self.section_plane.within(scene.surface.bounds))

    @property
    def tool(self) -> Tool | None:
        return self._tool

    def start_over(self) -> None:
        self.section_plane = replace(self.section_plane, shift=0)
        super().start_over()

    def fit(self) -> None:
        if (kit := self._exploded_kit) is not None:
            self.frame(kit.drawing.bounds(kit.spread))
        elif (result := self.document.result) is not None:
            self.move_camera(self.camera.framing(result.bounds, result.radius))

    def frame(self, bounds: NDArray[np.float64]) -> None:
        self.move_camera(self.camera.framing(bounds))

    def turn_to(self, view: str) -> None:
        self.move_camera(self.camera.turned_to(view))

    def move_section(self, plane: SectionPlane) -> None:
        self.section_plane = plane
        self.redraw()

    def use_tool(self, tool: Tool | None) -> None:
        """Clicks then go to the tool instead of picking. None ends that."""
        supporting = self.document.supporting
        if tool in SUPPORT_TOOLS and self.document.project.printer is None:
            tool = None
            supporting.ask_for_printer()
        if tool in SUPPORT_TOOLS and self._tool not in SUPPORT_TOOLS:
            self.camera = replace(self.camera, elevation=min(self.camera.elevation, _TO_SEE_TIPS))
        self._tool, supporting.selected, self.support_tool.gripped = tool, None, None
        if tool:
            self.document.kit_selection.explode(0)
            hint = f"{_HINTS[tool]} Drag to look around, or press Esc."
            self.document.notices.show("tool", Notice("info", hint))
            self.setFocus()
        else:
            self.document.notices.dismiss("tool")
        self.tool_changed.emit(tool)
        self.redraw()

    def drop_tools(self) -> None:
        """Leaves any tool and selects nothing, unless parts are being dragged."""
        if not self.transform_tool.is_gripping:
            self.use_tool(None)
            self.document.transform.hold(None)

    def move_camera(self, camera: OrbitCamera) -> None:
        # A drag is measured in the view that it began in.
        if not self.document.dragging:
            super().move_camera(camera)

    def drag(self, right: float, down: float, event: QMouseEvent) -> None:
        pixel, has_shift = event.position().toTuple(), event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if self.transform_tool.is_gripping:
            if self.is_dragged:
                self._carry(event)
        elif self.support_tool.gripped:
            self.support_tool.carried_to = pixel if self.is_dragged else None
            self.update()
        elif self._grip is not None:
            self.move_section((self._grip.turned_to if has_shift else self._grip.moved_to)(pixel))
        elif event.buttons() == LEFT_BUTTON and not event.modifiers():
            self.move_camera(self.camera.orbited(right, down))
        else:
            super().drag(right, down, event)

    def zoom(self, factor: float, pixel: Pixel) -> None:
        if not self.transform_tool.is_gripping:
            self.move_camera(self.camera.zoomed(factor, pixel, self.view_size))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.transform_tool.is_gripping and event.button() != LEFT_BUTTON:
            return
        self._end_drag()
        super().mousePressEvent(event)
        is_left = event.buttons() == LEFT_BUTTON
        self._grip = self._grip_at(event) if is_left else None
        if is_left and self._grip is None and not (self._tool or self._exploded_kit):
            self.transform_tool.press(event.position().toTuple())
        elif is_left and self._tool == "tips" and (sight := self._sight()):
            self.support_tool.press(sight, event.position().toTuple())
        self._show_cursor(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.transform_tool.is_gripping and self.is_dragged and event.buttons():
            # The short way, since a mouse sends several moves for each slice.
            self._carry(event)
            return
        super().mouseMoveEvent(event)
        if not event.buttons():
            self._end_drag()
            if self.document.edit.holds_selection and not self._tool:
                self.transform_tool.hover(event.position().toTuple())
                self.update()
        self._show_cursor(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_busy = self.is_dragged or self._tool or self.transform_tool.is_gripping
        if event.button() == Qt.MouseButton.RightButton and not is_busy:
            self._ask_for_menu(event.position().toTuple(), event.globalPosition().toPoint())
        if event.button() != LEFT_BUTTON:
            return
        is_click = self.is_click(event)
        if self._tool == "tips" and (is_click or self.support_tool.gripped) and (sight := self._sight()):
            rest = self.support_tool.release(sight, event.position().toTuple(), is_click=is_click)
            self.ask_view(lambda _: rest())
        elif is_click and self._grip is None:
            self._click(event.position().toTuple(), toggles=bool(event.modifiers() & _TOGGLING))
        self._grip = None
        self.transform_tool.release()
        self.update()
        self._show_cursor(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._end_drag()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        way, result = _SECTION_KEYS.get(Qt.Key(event.key())), self.document.result
        if way is None or result is None or not self.document.view.display.section:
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
                paint_axes(painter, in_layers @ self.picture_camera.axes.T)
            with QPainter(self) as painter:
                if self._tool is None and not self._exploded_kit:
                    self.transform_tool.paint(painter, QRectF(self.rect()))
                elif self._tool == "drill" and (sight := self._sight()):
                    paint_holes(painter, sight)
                elif self._tool == "tips" and (sight := self._sight()):
                    self.support_tool.paint(painter, sight)

    @property
    def _exploded_kit(self) -> KitScene | None:
        selection = self.document.kit_selection
        return selection.scene() if selection.is_exploded and not self._tool else None

    def _follow_project(self) -> None:
        """The balls show an edit of tips before its slice comes."""
        if self._tool in SUPPORT_TOOLS:
            self.redraw()
        self.update()

    def _follow_spread(self) -> None:
        """Fits the exploded stack, which is much taller. The view keeps still while a kit is remade."""
        spread = self.document.kit_selection.spread
        if spread != self._fitted_spread and (self._exploded_kit or not spread):
            if not self._fitted_spread:
                self.camera = replace(self.camera, elevation=min(self.camera.elevation, _TO_SEE_GAPS))
            self._fitted_spread = spread
            self.fit()

    def _carry(self, event: QMouseEvent) -> None:
        snaps = Qt.KeyboardModifier.ShiftModifier not in event.modifiers()
        self._last_position = event.position()
        self.transform_tool.move(self._last_position.toTuple(), snaps=snaps)

    def _end_drag(self) -> None:
        """Ends a drag whose release never came, as when a dialog took the mouse."""
        self.support_tool.gripped = self.support_tool.carried_to = None
        if self.transform_tool.is_gripping:
            self.transform_tool.release()
            self.unsetCursor()
            self.update()

    def _sight(self) -> Sight | None:
        result, scene = self.document.result, self.picture and self.scene()
        return Sight(result, scene, self.picture_camera, self.view_size) if result and scene else None

    def _ask_for_menu(self, pixel: Pixel, place: QPoint) -> None:
        """The menu is for the part under the click, or for all the selection if that is part of it."""

        def show(keys: list[int]) -> None:
            if keys and keys[0] not in self.document.edit.selection:
                self.document.transform.click(keys[:1], toggles=False)
            self.menu_wanted.emit(place)

        if sight := self._sight():
            self.ask_view(lambda _: [partial(show, parts_under(sight, pixel))])

    def _click(self, pixel: Pixel, *, toggles: bool) -> None:
        sight, tool, transform = self._sight(), self.transform_tool, self.document.transform
        if self._tool is None and toggles and sight and not self._exploded_kit:
            self.ask_view(lambda _: [partial(transform.click, parts_under(sight, pixel), toggles=True)])
        elif self._tool is None:
            self._pick(sight, pixel)
        elif sight and self._tool == "drill":
            self.ask_view(lambda _: click_to_drill(self.document.draining, sight, pixel))
        elif sight and self._tool == "keep_free":
            self.ask_view(lambda _: self.support_tool.click_face(sight, pixel))
        elif sight:
            self.ask_view(lambda _: tool.click_face(sight, pixel, partial(self.use_tool, None)))

    def _pick(self, sight: Sight | None, pixel: Pixel) -> None:
        """Selects the problem under the click, or else the kit's piece, or else holds the part."""
        document, selection, tool = self.document, self.document.kit_selection, self.transform_tool
        made, selected, is_exploded = selection.shown, selection.piece, selection.is_exploded
        is_holding, is_on_a_handle = document.edit.holds_selection, tool.grips_handle

        def question(view: ModelView) -> Reactions:
            picked = partial(self.problem_picked.emit, row := view.problem_at(pixel))
            if row < 0 and sight and made and (is_exploded or not is_holding):
                piece = piece_under(sight, made.kit, pixel)
                # A second click on a piece reaches its model.
                if is_exploded or piece is None or piece is not selected:
                    return [picked, partial(selection.select, piece)]
            if row >= 0 or is_on_a_handle:
                return [picked]
            keys = parts_under(sight, pixel) if sight else []
            return [picked, partial(document.transform.click, keys, toggles=False)]

        self.ask_view(question)

    def _face_new_section(self) -> None:
        if self.document.view.display.section and not self._had_section:
            self.move_section(self.section_plane.facing(self.camera))
            self.setFocus()
        self._had_section = self.document.view.display.section

    def _grip_at(self, event: QMouseEvent) -> SectionGrip | None:
        result = self.document.result
        if result is None or not self.document.view.display.section or self._tool or self._exploded_kit:
            return None
        bounds = result.surface.bounds
        plane = self.section_plane.within(bounds)
        return SectionGrip.at(event.position().toTuple(), plane, bounds, self.camera, self.view_size)

    def _show_cursor(self, event: QMouseEvent) -> None:
        if self._grip is not None or self.transform_tool.is_gripping:
            # A drag keeps the cursor that its press gave it, since setting one is slow.
            if not self.is_dragged:
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
        elif self._tool:
            self.setCursor(Qt.CursorShape.CrossCursor)
        elif not event.buttons() and (
            self._grip_at(event) or (self.document.edit.holds_selection and self.transform_tool.hot)
        ):
            self.setCursor(Qt.CursorShape.OpenHandCursor)
        else:
            self.unsetCursor()


class SpreadSlider(QSlider):
    """Sets how far the exploded view spreads the layers, and is shown only in that view."""

    def __init__(self, selection: KitSelection, events: Events) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(1, _SPREAD_STEPS)
        self._selection = selection
        self.setToolTip("How far the layers are pulled apart")
        self.setAccessibleName(self.toolTip())
        self.setFixedWidth(110)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.hide()
        self.valueChanged.connect(lambda value: self._selection.explode(value / _SPREAD_STEPS))
        events.listen(Change.DISPLAY | Change.FINDINGS, self._show)

    def _show(self) -> None:
        self.setVisible(self._selection.is_exploded)
        with QSignalBlocker(self):
            self.setValue(round(self._selection.spread * _SPREAD_STEPS))

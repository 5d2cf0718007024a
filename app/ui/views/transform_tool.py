"""The mouse on a model in the 3D view: holding it, dragging it or a handle, and choosing its underside."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QElapsedTimer, QPoint, QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPixmap

from app.document.document import Document
from app.document.results.picking import hits_along
from app.document.tools.dragging import Drag
from app.plate import placing
from app.plate.part import Placed
from app.ui.views.click_tools import Pixel, Sight
from app.ui.views.painting import paint_box, paint_gizmo, paint_notes, painted_handle
from viewer.gizmos.transform import Grip, Handle, TransformGizmo

# A press is answered on the window's thread, so a larger model is taken by its box.
_MOST_TRIANGLES_TRIED = 2_000_000
# A mouse sends far more moves than can be sliced or painted, and all that work would wait for the GIL.
_FOLLOW_MS, _REPAINT_MS = 16, 45


@dataclass(eq=False)
class _Held:
    drag: Drag
    grip: Grip
    gizmo: TransformGizmo
    handle: Handle | None
    floor: float
    pixel: Pixel
    snaps: bool = True
    painted: tuple[QPoint, QPixmap] | None = None
    """The handle, which keeps still and is slow to paint, and where it goes."""


class TransformTool:
    def __init__(
        self,
        document: Document,
        sight: Callable[[], Sight | None],
        repaint: Callable[[], None],
        view_is_behind: Callable[[], bool],
    ) -> None:
        self._following = QTimer(singleShot=True, interval=_FOLLOW_MS, timerType=Qt.TimerType.PreciseTimer)
        self._following.timeout.connect(self._follow_if_wanted)
        self._repainting = QTimer(singleShot=True, interval=_REPAINT_MS)
        self._repainting.timeout.connect(repaint)
        self._has_moved, self._since_followed = False, QElapsedTimer()
        self._since_followed.start()
        self._document, self._sight, self._view_is_behind = document, sight, view_is_behind
        self._held: _Held | None = None
        self.hot: Handle | None = None
        """The handle under the cursor."""

    @property
    def is_gripping(self) -> bool:
        return self._held is not None

    def gizmo(self) -> TransformGizmo | None:
        document, sight, part = self._document, self._sight(), self._document.edit.selected
        if sight is None or part is None or not (document.transform.holds_selected and part.visible):
            return None
        transform, placed = document.transform, document.transform.placed(part.key)
        middle = placing.middle_of(placed, transform.axis) + np.array(
            [0, 0, sight.result.stack.transform[2, 3]]
        )
        own_axes = (placing.upright(transform.axis) @ part.turn).T if part.shape else None
        return TransformGizmo(middle, sight.camera, sight.size, own_axes)

    def hover(self, pixel: Pixel) -> None:
        gizmo = self.gizmo()
        self.hot = gizmo.at(pixel) if gizmo else None

    def press(self, pixel: Pixel) -> bool:
        """Whether that took hold of a handle, or of the part that has them."""
        document, sight, gizmo, part = (
            self._document,
            self._sight(),
            self.gizmo(),
            self._document.edit.selected,
        )
        if sight is None or gizmo is None or part is None:
            return False
        if handle := gizmo.at(pixel):
            grip = gizmo.grip(handle, pixel)
        elif (point := _point_on(document.transform.placed(part.key), sight, pixel)) is not None:
            grip = gizmo.grip_on_part(point)
        else:
            return False
        drag, floor = Drag(document.transform, document.edit, part.key), -sight.result.stack.transform[2, 3]
        self._held, self.hot = _Held(drag, grip, gizmo, handle, floor, pixel), handle
        return True

    def move(self, pixel: Pixel, *, snaps: bool) -> None:
        if held := self._held:
            held.pixel, held.snaps, self._has_moved = pixel, snaps, True
            if not self._following.isActive():
                self._follow_if_wanted()

    def picture_came(self) -> None:
        """It brought the box and the note along."""
        self._repainting.stop()

    def release(self) -> None:
        self._follow()
        held, self._held = self._held, None
        if held:
            held.drag.finish()

    def click(self, pixel: Pixel) -> Callable[[], Callable[[], None]]:
        """The slow part, which returns what is then to be done on the window's thread."""
        sight, edit = self._sight(), self._document.edit
        held = edit.selected_key if self._document.transform.holds_selected else None

        is_on_a_handle = self._held is not None and self._held.handle is not None

        def find() -> Callable[[], None]:
            if is_on_a_handle:
                return lambda: None
            hits = hits_along(sight.ray(pixel), sight.result, sight.is_visible) if sight else []
            keys = [hit.placed.part.key for hit in hits]
            # Another click reaches the part behind or within, such as a negative.
            key = keys[(keys.index(held) + 1) % len(keys)] if held in keys else next(iter(keys), None)
            return partial(self._hold, key)

        return find

    def click_face(self, pixel: Pixel, laid: Callable[[], None]) -> Callable[[], Callable[[], None]]:
        """As `click`. `laid` is called if a face was hit."""
        sight = self._sight()

        def find() -> Callable[[], None]:
            hits = hits_along(sight.ray(pixel), sight.result, sight.is_visible) if sight else []
            hit = next((one for one in hits if not one.placed.part.negative), None)
            if sight is None or hit is None:
                return lambda: None
            return partial(self._lay, hit.placed, hit.normal(sight.ray(pixel)), laid)

        return find

    def paint(self, painter: QPainter, within: QRectF) -> None:
        held = self._held if self._held and self._held.drag.motion and not self._held.drag.is_over else None
        axis = self._document.transform.axis
        colours = [f"{'xyz'[along]}_axis" for along in np.abs(placing.upright(axis)).argmax(axis=1)]
        if held is None:
            if gizmo := self.gizmo():
                paint_gizmo(painter, gizmo, colours, self.hot, only_hot=False)
            return
        placed = held.drag.placed
        corners = (
            np.array(list(product(*placed.source.bounds.T))) @ placed.matrix[:3, :3].T + placed.matrix[:3, 3]
        )
        paint_box(painter, held.gizmo.pixels(corners @ placing.upright(axis).T - [0, 0, held.floor]))
        if held.painted is None:
            held.painted = painted_handle(
                held.gizmo, colours, held.handle, painter.device().devicePixelRatioF()
            )
        painter.drawPixmap(*held.painted)
        paint_notes(painter, [(*held.pixel, held.drag.note)], within)

    def _follow_if_wanted(self) -> None:
        """One move is worked out for each slice that can be drawn, unless the box would lag."""
        is_busy = self._document.slicing.has_waiting or self._view_is_behind()
        if is_busy and self._since_followed.elapsed() < _REPAINT_MS:
            self._following.start()
        else:
            self._follow()

    def _follow(self) -> None:
        if (held := self._held) and self._has_moved:
            self._has_moved = False
            self._following.start()
            self._since_followed.start()
            held.drag.follow(held.grip(held.pixel, held.snaps))
            if not self._repainting.isActive():
                self._repainting.start()

    def _hold(self, key: int | None) -> None:
        if key is None or any(part.key == key for part in self._document.project.shown):
            self._document.transform.hold(key)

    def _lay(self, placed: Placed, normal: NDArray[np.float64], laid: Callable[[], None]) -> None:
        # The normal is of the part as it was drawn.
        if placed.part in self._document.project.shown:
            laid()
            self._document.transform.hold(placed.part.key)
            self._document.transform.lay_on(placed.part.key, normal)


def _point_on(placed: Placed, sight: Sight, pixel: Pixel) -> NDArray[np.float64] | None:
    ray, result, key = sight.ray(pixel), sight.result, placed.part.key
    if key not in result.boxes:
        return None
    if placed.source.triangles > _MOST_TRIANGLES_TRIED:
        distance = ray.before(result.stack.transform).to_box(result.boxes[key])
    else:
        distance = next((hit.distance for hit in hits_along(ray, result, sight.is_visible, key)), None)
    return None if distance is None else ray.at(distance)

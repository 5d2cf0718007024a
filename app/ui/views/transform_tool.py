"""The transform tool: drags the selected parts or their gizmo in the 3D view, and lays a part on a face."""

from collections.abc import Callable, Iterable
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
from app.plate.marks import points_under
from app.plate.part import Placed
from app.plate.selection import middle_of
from app.ui.views.click_tools import Pixel, Reactions, Sight
from app.ui.views.painting import paint_box, paint_gizmo, paint_notes, painted_handle
from viewer.gizmos.transform import Grip, Handle, TransformGizmo

# A press is answered on the window's thread, so a larger model is gripped by its bounding box.
_MOST_TRIANGLES_TRIED = 2_000_000
# A mouse sends far more moves than can be sliced or painted, and all that work would wait for the GIL.
_FOLLOW_MS, _REPAINT_MS = 16, 45
_MOST_BOXES = 50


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
    """The gripped handle's place and picture. It keeps still and is slow to paint, so it is kept."""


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

    @property
    def grips_handle(self) -> bool:
        return self._held is not None and self._held.handle is not None

    def gizmo(self) -> TransformGizmo | None:
        edit, sight = self._document.edit, self._sight()
        parts = [
            edit.project.lifted(part) for part in edit.selected_parts if part.owner not in edit.selection
        ]
        if sight is None or not (edit.holds_selection and any(placed.part.visible for placed in parts)):
            return None
        axis, lift = self._document.transform.axis, sight.result.stack.transform[2, 3]
        middle = middle_of(parts, axis) * edit.project.enlargement + np.array([0, 0, lift])
        is_a_shape = len(parts) == 1 and parts[0].part.shape
        own_axes = (placing.upright(axis) @ parts[0].part.turn).T if is_a_shape else None
        return TransformGizmo(middle, sight.camera, sight.size, own_axes)

    def hover(self, pixel: Pixel) -> None:
        gizmo = self.gizmo()
        self.hot = gizmo.at(pixel) if gizmo else None

    def press(self, pixel: Pixel) -> None:
        """Grips the handle of the gizmo, or the selected part, that is under the pixel."""
        document, sight, gizmo = self._document, self._sight(), self.gizmo()
        part = document.edit.selected
        if sight is None or gizmo is None or part is None:
            return
        if handle := gizmo.at(pixel):
            grip = gizmo.grip(handle, pixel)
        elif points := _points_on(
            map(document.project.with_file, document.edit.selected_parts), sight, pixel
        ):
            grip = gizmo.grip_on_part(points[0])
        else:
            return
        drag, floor = Drag(document.transform, document.edit, part.key), -sight.result.stack.transform[2, 3]
        self._held, self.hot = _Held(drag, grip, gizmo, handle, floor, pixel), handle

    def move(self, pixel: Pixel, *, snaps: bool) -> None:
        if held := self._held:
            held.pixel, held.snaps, self._has_moved = pixel, snaps, True
            if not self._following.isActive():
                self._follow_if_wanted()

    def picture_came(self) -> None:
        """A new picture repaints the box and the note too, so no other repaint is needed."""
        self._repainting.stop()

    def release(self) -> None:
        self._follow()
        held, self._held = self._held, None
        if held:
            held.drag.finish()

    def click_face(self, sight: Sight, pixel: Pixel, laid: Callable[[], None]) -> Reactions:
        """Lays the part on the face under the click, and calls `laid` if there is one."""
        hit = sight.solid_hit(pixel)
        return [partial(self._lay, hit.placed, hit.normal(sight.ray(pixel)), laid)] if hit else []

    def paint(self, painter: QPainter, within: QRectF) -> None:
        held = self._held if self._held and self._held.drag.motion and not self._held.drag.is_over else None
        axis = self._document.transform.axis
        colours = [f"{'xyz'[along]}_axis" for along in np.abs(placing.upright(axis)).argmax(axis=1)]
        if held is None:
            if gizmo := self.gizmo():
                paint_gizmo(painter, gizmo, colours, self.hot, only_hot=False)
            return
        for placed in held.drag.parts[:_MOST_BOXES]:
            corners = points_under(placed.matrix, np.array(list(product(*placed.source.bounds.T))))
            paint_box(painter, held.gizmo.pixels(corners @ placing.upright(axis).T - [0, 0, held.floor]))
        if held.painted is None:
            held.painted = painted_handle(
                held.gizmo, colours, held.handle, painter.device().devicePixelRatioF()
            )
        painter.drawPixmap(*held.painted)
        paint_notes(painter, [(*held.pixel, held.drag.note)], within)

    def _follow_if_wanted(self) -> None:
        """Waits while a slice or a picture is queued, but never so long that the dashed box would lag."""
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

    def _lay(self, placed: Placed, normal: NDArray[np.float64], laid: Callable[[], None]) -> None:
        # The normal holds only for the part as it was drawn, so one that has changed since is left alone.
        if placed.part in self._document.project.shown:
            laid()
            self._document.transform.select(self._document.project.group_of(placed.part), hold=True)
            self._document.transform.lay_on(placed.part.key, normal)


def _points_on(parts: Iterable[Placed], sight: Sight, pixel: Pixel) -> list[NDArray[np.float64]]:
    """Where the pixel's ray meets each of these parts, nearest first."""
    ray, result, distances = sight.ray(pixel), sight.result, list[float | None]()
    for placed in (placed for placed in parts if placed.part.key in result.boxes):
        if placed.source.triangles > _MOST_TRIANGLES_TRIED:
            distances.append(ray.before(result.stack.transform).to_box(result.boxes[placed.part.key]))
        else:
            distances += (hit.distance for hit in hits_along(ray, result, sight.is_visible, placed.part.key))
    return [ray.at(distance) for distance in sorted(one for one in distances if one is not None)]

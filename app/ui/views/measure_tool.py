"""Measuring in the layer view: a click in a wall or a hole, or two clicks or a drag between two points."""

from app.document.base.events import Change
from app.document.document import Document
from viewer.geometry.measuring import End, Ruler
from viewer.geometry.paths import Point

_SNAP_PIXELS = 8
# A click deeper than this share of a wall's thickness is meant for the wall, however thin it looks.
_RIM = 0.25


class MeasureTool:
    """Points are in millimetres, and so is `pixel`, the size of one in the view."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._ruler: Ruler | None = None
        self._anchor: End | None = None
        self._pressed: End | None = None
        self._taken: tuple[tuple[Point, Point], float, bool] | None = None
        """The ends of the last distance, with the pixel and the snapping that it was taken with."""
        document.events.listen(Change.LAYER | Change.RESULT, self._measure_again)

    def stop(self) -> None:
        self._anchor = self._ruler = None
        self._document.view.set_measure(None)

    def press(self, point: Point, pixel: float, *, snaps: bool) -> None:
        self._pressed = self._end(point, pixel, snaps)
        self._anchor = self._anchor or self._pressed
        self.move(point, pixel, snaps=snaps)

    def move(self, point: Point, pixel: float, *, snaps: bool, is_drag: bool = False) -> None:
        if is_drag and self._anchor:
            self._anchor = self._pressed
        if self._anchor and (ruler := self._current_ruler()):
            found = ruler.between(self._anchor, self._end(point, pixel, snaps))
            self._taken = found.ends, pixel, snaps
            self._document.view.set_measure(found)

    def release(self, point: Point, pixel: float, *, is_click: bool, snaps: bool) -> None:
        self.move(point, pixel, snaps=snaps, is_drag=not is_click)
        shown = self._document.view.measure
        # A drag across a thin wall is as short as a click.
        if not is_click or self._anchor is not self._pressed or (shown and shown.kind == "square"):
            self._anchor = None
            return
        ruler = self._current_ruler() if snaps else None
        found = ruler.probe(point) if ruler else None
        if ruler and found and ruler.distance_to_edge(point) > min(_SNAP_PIXELS * pixel, _RIM * found.length):
            self._anchor = None
            self._document.view.set_measure(found)

    def _end(self, point: Point, pixel: float, snaps: bool) -> End:
        ruler = self._current_ruler() if snaps else None
        return ruler.snapped(point, pixel, _SNAP_PIXELS * pixel) if ruler else End(point, pixel)

    def _current_ruler(self) -> Ruler | None:
        result, index, known = self._document.result, self._document.cursor.index, self._ruler
        if result is None:
            self._ruler = None
        elif known is None or known.layer.stack is not result.stack or known.layer.index != index:
            self._ruler = Ruler(result.stack[index])
        return self._ruler

    def _measure_again(self) -> None:
        """Each layer is measured anew, since the old figure would pass for this one's."""
        self._ruler, view = None, self._document.view
        if view.measure is None:
            return
        if (ruler := None if self._document.dragging else self._current_ruler()) is None:
            view.set_measure(None)
        elif view.measure.probed_at:
            view.set_measure(ruler.probe(view.measure.probed_at))
        elif self._taken:
            ends, pixel, snaps = self._taken
            first, second = (self._end(point, pixel, snaps) for point in ends)
            self._anchor = self._anchor and first
            view.set_measure(ruler.between(first, second))

"""The mouse on the pins of a kit in the layer view: adding, selecting, moving and removing them."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from app import kit as kits
from app.document.base.notices import Notice
from app.document.document import Document
from app.ui.widgets import theme
from viewer.geometry.cameras import PlanCamera, Size
from viewer.geometry.paths import Point

REACH_PIXELS = 5

_HINT = "Click to add a pin, drag one to move it, or click one and press Delete. Press I when you are done."
_KEY = "pin tool"


class PinTool:
    """A pin is known by its place, since each edit makes a new kit."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.is_on = False
        self._selected: Point | None = None
        self._grip: tuple[int, Point] | None = None
        """The gripped pin's layer, and the offset from the cursor to its middle."""
        self._carried_to: Point | None = None

    @property
    def is_gripping(self) -> bool:
        return self._grip is not None

    @property
    def selected(self) -> Point | None:
        """The selected pin, but only while it goes through the current layer."""
        return self._selected and self.pin_near(self._selected, 0)

    def switch(self, is_on: bool) -> None:
        self.is_on, self._selected, self._grip, self._carried_to = is_on, None, None, None
        if is_on:
            self._document.notices.show(_KEY, Notice("info", _HINT))
        else:
            self._document.notices.dismiss(_KEY)

    def pin_near(self, point: Point, reach: float) -> Point | None:
        made = self._document.kit_selection.shown
        dowel = made and kits.pin_at(made.kit, self._document.cursor.index, point, reach)
        return (dowel.x, dowel.y) if dowel else None

    def press(self, point: Point, reach: float) -> None:
        self._selected = pin = self.pin_near(point, reach)
        self._grip = pin and (self._document.cursor.index, (pin[0] - point[0], pin[1] - point[1]))
        self._carried_to = None

    def carry(self, point: Point) -> None:
        if self._grip:
            self._carried_to = point[0] + self._grip[1][0], point[1] + self._grip[1][1]

    def release(self, clicked: Point | None) -> None:
        grip, end, self._grip, self._carried_to = self._grip, self._carried_to, None, None
        if grip and end and (start := self._selected):
            self._selected = end
            self._document.kit_edit.move_pin(grip[0], start, end)
        elif clicked and not grip and self._document.result:
            self._selected = clicked
            self._document.kit_edit.add_pin(self._document.cursor.index, clicked)

    def remove_selected(self) -> None:
        if (pin := self.selected) and not self._grip:
            self._selected = None
            self._document.kit_edit.remove_pin(self._document.cursor.index, pin)

    def paint(self, painter: QPainter, camera: PlanCamera, size: Size) -> None:
        """Rings the selected pin and the place it is dragged to. A ring includes the pin's wall."""
        options = self._document.project.kit
        if options is None or options.pins is None:
            return
        radius = max((options.pins / 2 + options.pin_wall) / camera.mm_per_pixel(size), REACH_PIXELS)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for place, style in ((self.selected, Qt.PenStyle.SolidLine), (self._carried_to, Qt.PenStyle.DotLine)):
            if place:
                painter.setPen(QPen(QColor(theme.current().pictures["ink"]), 2, style))
                painter.drawEllipse(QPointF(*camera.to_pixels(place, size)), radius, radius)

"""The layer slider, the boxes for typing a layer or a height, and playing."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QWidget
from superqt import QRangeSlider

from app.document.base.events import Change
from app.document.document import Document
from app.ui.views.layer_graph import LayerGraph
from app.ui.widgets import theme
from app.ui.widgets.inputs import NumberBox
from app.ui.widgets.layouts import column, row

_HALF_HANDLE = 5
_PLAY_MS = 40
_LONGEST_PLAY_MS = 20_000
_NOTCH = 120


class _Slider(QRangeSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Scrubber(QWidget):
    """The slider runs over the boundaries between layers, so its two handles enclose the layers shown."""

    stopped = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._cursor = document, document.cursor
        self._wheel = 0
        self.slider = _Slider(Qt.Orientation.Vertical)
        self.slider.setFixedWidth(22)
        self.slider.setBarMovesAllHandles(False)
        self.slider.setAccessibleName("Layers shown")
        self.slider.setToolTip(
            "The upper handle is the current layer; the lower one cuts the part from below"
        )
        self.slider.valueChanged.connect(self._slid)
        self.graph = LayerGraph(document, _HALF_HANDLE)
        self.number = NumberBox(1, 1, 1, decimals=0, tip="Layer number (G)")
        self.height_box = NumberBox(0, 1e9, 0.1, " mm", decimals=4, tip="Height of the cut")
        for box in (self.number, self.height_box):
            box.setAlignment(Qt.AlignmentFlag.AlignCenter)
            box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.number.changed.connect(lambda number: self._cursor.go_to(int(number) - 1))
        self.height_box.changed.connect(self._cursor.go_to_height)
        self.tools = row(spacing=1)
        graphs = row(self.slider, self.graph, spacing=0)
        self.setLayout(
            column(self.tools, graphs, self.number, self.height_box, margins=(2, 3, 1, 4), spacing=3)
        )
        self.setFixedWidth(75)
        self._player = QTimer(self, interval=_PLAY_MS)
        self._player.timeout.connect(self._advance)
        document.events.listen(Change.RESULT | Change.LAYER, self._show)
        self._show()

    def type_layer(self) -> None:
        self.number.setFocus()
        self.number.selectAll()

    def play(self, playing: bool) -> None:
        if not playing:
            self._player.stop()
            return
        if self._cursor.index == self._cursor.count - 1:
            self._cursor.go_to(0 if self._cursor.one_layer else self._cursor.bottom)
        self._player.start()

    def _advance(self) -> None:
        self._cursor.step(max(1, self._cursor.count * _PLAY_MS // _LONGEST_PLAY_MS))
        if self._cursor.index >= self._cursor.count - 1:
            self._player.stop()
            self.stopped.emit()

    def _slid(self, handles: tuple[int, ...]) -> None:
        self._cursor.go_to(handles[-1] - 1, handles[0] if len(handles) == 2 else None)

    def _show(self) -> None:
        cursor, result = self._cursor, self._document.result
        self.setEnabled(result is not None)
        with QSignalBlocker(self.slider), QSignalBlocker(self.number):
            self.slider.setRange(0, max(cursor.count, 1))
            self.slider.setValue(
                (cursor.index + 1,) if cursor.one_layer else (cursor.bottom, cursor.index + 1)
            )
            self.slider.setProperty("barColor", QColor(theme.current().accent))
            if self.number.maximum() != (last := max(cursor.count, 1)):
                self.number.setMaximum(last)
        self.number.show_value(cursor.index + 1)
        self.height_box.show_value(result.stack[cursor.index].z if result else 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._wheel += event.angleDelta().y()
        if notches := int(self._wheel / _NOTCH):
            self._wheel -= notches * _NOTCH
            self._cursor.step(notches)

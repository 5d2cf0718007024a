"""Uneven layers: the height ranges with a thickness of their own, and the stair steps that result."""

from collections.abc import Sequence
from itertools import zip_longest

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QListWidget, QSizePolicy, QWidget

from app.document.base.events import Change
from app.document.base.notices import Notice
from app.document.document import Document
from app.ui.widgets.controls import icon_button, label, show_text
from app.ui.widgets.inputs import NumberBox
from app.ui.widgets.layouts import column, form, grid, holding, row
from app.wording import range_text, stair_rows
from gpu_pipeline import toolkit

_MOST_ROWS_SHOWN = 4
_LARGE = 1e6
_STAIR_ROWS = 3


class _ShortList(QListWidget):
    def sizeHint(self) -> QSize:
        rows = min(self.count(), _MOST_ROWS_SHOWN)
        return QSize(0, rows * self.sizeHintForRow(0) + 2 * self.frameWidth())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()


class RangeEditor(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._ranges: Sequence[toolkit.HeightRange] = ()
        self.add = icon_button(
            "plus", "Give the layers between the slider's handles a thickness of their own", self._add
        )
        self.remove = icon_button("minus", "Remove this range", lambda: self._record_alone(self._others()))
        self.list = _ShortList()
        self.list.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.list.setAccessibleName("Height ranges")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._show_chosen)
        self.boxes = {
            "From": NumberBox(0, _LARGE, 1, " mm", tip="Height above the bed at which the range starts"),
            "To": NumberBox(0, _LARGE, 1, " mm", tip="Height at which it ends"),
            "Thickness": NumberBox(1e-6, _LARGE, 0.02, " mm", tip="Of its layers"),
        }
        for box in self.boxes.values():
            box.changed.connect(self._change)
        self._details = holding(column(self.list, form(self.boxes.items())))
        heading = row(label("Height ranges", "muted"), None, self.add, self.remove, spacing=0)
        self.setLayout(column(heading, self._details))
        document.events.listen(Change.PROJECT | Change.RESULT, self._show)
        self._show()

    def _add(self) -> None:
        document = self._document
        assert document.result is not None
        ends = document.result.stack.boundaries[[document.cursor.bottom, document.cursor.index + 1]]
        low, high = ends.clip(0).round(6).tolist()
        # The new range is the highest stretch between the slider's handles that has none yet.
        for start, end, _ in reversed(self._ranges):
            if start < high <= end:
                high = start
            elif end < high:
                low = max(low, end)
        if low >= high:
            text = "The layers between the slider's handles have a range already. Move a handle first."
            document.notices.show("value", Notice("info", text, until="edit"))
            return
        self._record_alone([*self._ranges, (low, high, document.project.plate_settings.layer_height / 2)])

    def _change(self) -> None:
        low, high, thickness = (box.value() for box in self.boxes.values())
        self._document.edit.change_settings(height_ranges=(*self._others(), (low, high, thickness)))

    def _others(self) -> list[toolkit.HeightRange]:
        return [one for at, one in enumerate(self._ranges) if at != self.list.currentRow()]

    def _record_alone(self, ranges: Sequence[toolkit.HeightRange]) -> None:
        """Sets the ranges in a step of undo that no other change joins."""
        edit = self._document.edit
        edit.history.end_gesture()
        edit.change_settings(height_ranges=tuple(ranges))
        edit.history.end_gesture()

    def _show(self) -> None:
        before, self._ranges = self._ranges, self._document.project.settings.height_ranges
        if self._ranges != before:
            known, last = set(before), len(self._ranges) - 1
            new = (at for at, one in enumerate(self._ranges) if one not in known)
            chosen = next(new, min(self.list.currentRow(), last))
            with QSignalBlocker(self.list):
                self.list.clear()
                self.list.addItems(list(map(range_text, self._ranges)))
                self.list.setCurrentRow(chosen)
            self.list.updateGeometry()
        self.add.setEnabled(self._document.result is not None)
        self.remove.setEnabled(bool(self._ranges))
        self._details.setVisible(bool(self._ranges))
        self._show_chosen()

    def _show_chosen(self) -> None:
        if self._ranges:
            for box, value in zip(self.boxes.values(), self._ranges[self.list.currentRow()], strict=True):
                box.show_value(value)


class StairTable(QWidget):
    """The layer count and the worst stair step, beside those of even layers. Hidden while they are even."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.setToolTip("The worst step is how far the corner of a layer stands off the surface")
        self._cells = [(label(role="muted"), label(), label()) for _ in range(_STAIR_ROWS)]
        headings = label(), label("Layers", "muted"), label("Worst step", "muted")
        layout = grid((headings, *self._cells), wide_column=0, spacing=2)
        layout.setContentsMargins(0, 0, 4, 0)
        for _, *figures in (headings, *self._cells):
            for figure in figures:
                layout.setAlignment(figure, Qt.AlignmentFlag.AlignRight)
        self.setLayout(layout)
        document.events.listen(Change.RESULT | Change.ACTIVITY | Change.PROJECT, self._show)
        self.hide()

    @property
    def rows(self) -> list[list[str]]:
        return [[cell.text() for cell in cells] for cells in self._cells if cells[0].isVisible()]

    def _show(self) -> None:
        document = self._document
        found = stair_rows(document.result.stack) if document.result else {}
        texts = [(name, f"{one.layers:,}", f"{one.worst_step:.3g} mm") for name, one in found.items()]
        for cells, line in zip_longest(self._cells, texts, fillvalue=()):
            for cell, text in zip_longest(cells, line):
                show_text(cell, text)
        self.setVisible(bool(found))
        self.setEnabled(not document.stale or bool(document.tasks))

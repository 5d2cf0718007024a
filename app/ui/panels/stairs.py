"""The count of layers and the worst stair step, beside those of even layers."""

from itertools import zip_longest

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.ui.widgets.controls import label, show_text
from app.wording import stair_rows

_ROWS = 3


class StairTable(QWidget):
    """Takes no room while the layers are even."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.setToolTip("The worst step is how far the corner of a layer stands off the surface")
        self._cells = [(label(role="muted"), label(), label()) for _ in range(_ROWS)]
        headings = label(), label("Layers", "muted"), label("Worst step", "muted")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 4, 0)
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(0, 1)
        for number, cells in enumerate((headings, *self._cells)):
            for place, cell in enumerate(cells):
                grid.addWidget(
                    cell, number, place, Qt.AlignmentFlag.AlignRight if place else Qt.AlignmentFlag.AlignLeft
                )
        document.events.listen(Change.RESULT | Change.ACTIVITY | Change.PROJECT, self._show)
        self.hide()

    @property
    def rows(self) -> list[list[str]]:
        return [[cell.text() for cell in cells] for cells in self._cells if cells[0].isVisible()]

    def _show(self) -> None:
        document = self._document
        found = stair_rows(document.result.stack) if document.result else {}
        texts = [(name, f"{one.layers:,}", f"{one.worst_step:.3g} mm") for name, one in found.items()]
        for cells, row in zip_longest(self._cells, texts, fillvalue=()):
            for cell, text in zip_longest(cells, row):
                show_text(cell, text)
        self.setVisible(bool(found))
        self.setEnabled(not document.stale or bool(document.tasks))

"""A table of names and values."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from app.ui.widgets.controls import label, show_text


class PropertyTable(QWidget):
    """A row with no value is hidden."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__()
        self._rows = {name: (label(name, "muted"), label(wrap=True)) for name in names}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(1, 1)
        for number, cells in enumerate(self._rows.values()):
            for place, cell in enumerate(cells):
                cell.setAlignment(Qt.AlignmentFlag.AlignTop)
                grid.addWidget(cell, number, place)

    def __getitem__(self, name: str) -> str:
        return self._rows[name][1].text()

    def show_values(self, values: Mapping[str, str | None]) -> None:
        for name, (title, value) in self._rows.items():
            show_text(value, values.get(name))
            title.setHidden(value.isHidden())

"""A table of names and values."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from app.ui.controls import form, label


class Facts(QWidget):
    """A row with no value is hidden."""

    def __init__(self, names: Iterable[str], label_width: int = 72) -> None:
        super().__init__()
        self._values = {name: label(wrap=True) for name in names}
        self._form = form(self._values.items(), spacing=2, label_width=label_width)
        self._form.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self.setLayout(self._form)

    def __getitem__(self, name: str) -> str:
        return self._values[name].text()

    def show_values(self, values: Mapping[str, str | None]) -> None:
        for name, widget in self._values.items():
            text = values.get(name) or ""
            widget.setText(text)
            if self._form.isRowVisible(widget) != bool(text):
                self._form.setRowVisible(widget, bool(text))

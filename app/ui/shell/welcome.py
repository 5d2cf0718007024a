"""What fills the window when no model is open."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from app.readers.model_file import MODEL_EXTENSIONS
from app.ui.widgets import theme
from app.ui.widgets.controls import label, plain_tip
from app.ui.widgets.layouts import column, holding, row

_MOST_RECENT = 5


class Welcome(QWidget):
    def __init__(self, choose: QAction, sample: QAction, open_file: Callable[[Path], None]) -> None:
        super().__init__()
        self._open_file = open_file
        self._recent = [QPushButton(flat=True) for _ in range(_MOST_RECENT)]
        self._paths: list[Path] = []
        for number, button in enumerate(self._recent):
            theme.set_icon(button, "history")
            button.clicked.connect(partial(self._open_recent, number))
        self.buttons = [QPushButton("Open…"), QPushButton("Open the sample")]
        for button, action in zip(self.buttons, (choose, sample), strict=True):
            theme.set_icon(button, action.property("iconName"))
            button.setMinimumSize(150, 32)
            button.clicked.connect(action.trigger)
        symbol = QLabel()
        symbol.setPixmap(theme.icon("layers-triple-outline", theme.current().accent).pixmap(72, 72))
        kinds = ", ".join(extension[1:].upper() for extension in MODEL_EXTENSIONS) + ", or a project"
        layout = column(None, spacing=10)
        for widget in (
            symbol,
            label("Drop a model here to slice it", "title"),
            label(kinds, "muted"),
            holding(row(*self.buttons, margins=(0, 8, 0, 8), spacing=8)),
            holding(column(*self._recent, spacing=0)),
        ):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch(1)
        self.setLayout(layout)

    def show_recent(self, paths: Sequence[Path]) -> None:
        self._paths = list(paths)
        for button in self._recent[len(paths) :]:
            button.hide()
        for button, path in zip(self._recent, paths, strict=False):
            button.setText(path.name.replace("&", "&&"))
            button.setToolTip(plain_tip(str(path)))
            button.show()

    def _open_recent(self, number: int, _checked: bool = False) -> None:
        self._open_file(self._paths[number])

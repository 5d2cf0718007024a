"""What fills the window when no model is open."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from app.readers.model_file import MODEL_EXTENSIONS
from app.ui.widgets import theme
from app.ui.widgets.controls import label, literal, plain_tip, text_button
from app.ui.widgets.layouts import column, extend, holding, row

_MOST_RECENT = 5


class Welcome(QWidget):
    def __init__(self, choose: QAction, sample: QAction, open_files: Callable[[list[Path]], None]) -> None:
        super().__init__()
        self._paths: list[Path] = []
        self._recent = [QPushButton(flat=True) for _ in range(_MOST_RECENT)]
        for number, button in enumerate(self._recent):
            theme.set_icon(button, "history")
            button.clicked.connect(lambda *_, number=number: open_files([self._paths[number]]))
        self.buttons = [text_button("Open…", choose.trigger), text_button("Open the sample", sample.trigger)]
        for button, action in zip(self.buttons, (choose, sample), strict=True):
            theme.set_icon(button, action.property("iconName"))
            button.setMinimumSize(150, 32)
        symbol = QLabel()
        symbol.setPixmap(theme.icon("layers-triple-outline", theme.current().accent).pixmap(72, 72))
        kinds = (
            ", ".join(extension[1:].upper() for extension in MODEL_EXTENSIONS)
            + ", a project or a printer file"
        )
        layout = column(None, spacing=10)
        for widget in (
            symbol,
            label("Drop a model here to slice it", "title"),
            label(kinds, "muted"),
            holding(row(*self.buttons, margins=(0, 8, 0, 8), spacing=8)),
            holding(column(*self._recent, spacing=0)),
        ):
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        self.setLayout(extend(layout, None))

    def show_recent(self, paths: Sequence[Path]) -> None:
        self._paths = list(paths)
        for button in self._recent[len(paths) :]:
            button.hide()
        for button, path in zip(self._recent, paths, strict=False):
            button.setText(literal(path.name))
            button.setToolTip(plain_tip(str(path)))
            button.show()

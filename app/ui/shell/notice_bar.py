"""Errors, warnings and offers, above the views."""

from collections.abc import Hashable
from functools import partial

from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QWidget

from app.document.document import Document
from app.document.events import Change
from app.document.notices import Notice
from app.ui.widgets import theme
from app.ui.widgets.controls import icon_button, label, plain_tip
from app.ui.widgets.layouts import column, row

_ICONS = {"error": "alert-circle-outline", "warning": "alert-outline", "info": "information-outline"}
_MOST_SHOWN = 3
_LONGEST_TEXT = 480
_MOST_LINES = 5


class NoticeBar(QWidget):
    """Shows the gravest and newest few. The others come up as these are dismissed."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._notices = document.notices
        self._rows = column(spacing=1)
        self._frames: list[QFrame] = []
        self.setLayout(self._rows)
        document.events.listen(Change.NOTICES, self.refresh)

    def refresh(self) -> None:
        for frame in self._frames:
            frame.hide()
            frame.setParent(self.window())
            frame.deleteLater()
        newest_first = list(self._notices)[::-1]
        ranked = sorted(newest_first, key=lambda pair: pair[1].level != "error")
        self._frames = [self._frame(key, notice) for key, notice in ranked[:_MOST_SHOWN]]
        for frame in self._frames:
            self._rows.addWidget(frame)

    def _frame(self, key: Hashable, notice: Notice) -> QFrame:
        symbol = QLabel()
        symbol.setPixmap(theme.icon(_ICONS[notice.level]).pixmap(18, 18))
        shortened = "\n".join(notice.text[:_LONGEST_TEXT].split("\n")[:_MOST_LINES])
        text = label(shortened, wrap=True)
        if shortened != notice.text:
            text.setText(shortened + "…")
            text.setToolTip(plain_tip(notice.text))
        layout = row(symbol, text, margins=(10, 4, 4, 4), spacing=8)
        layout.setStretchFactor(text, 1)
        if notice.offer is not None:
            title, accept = notice.offer
            button = QPushButton(title)
            button.clicked.connect(lambda: accept())
            layout.addWidget(button)
        layout.addWidget(icon_button("close", "Dismiss", partial(self._notices.dismiss, key)))
        frame = QFrame()
        frame.setProperty("role", notice.level)
        frame.setLayout(layout)
        return frame

"""Errors, warnings and offers. They float over the views, one at a time, and so move nothing."""

from collections.abc import Hashable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QFrame, QLabel, QToolButton, QWidget

from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.ui.widgets import theme
from app.ui.widgets.controls import icon_button, label, plain_tip, text_button
from app.ui.widgets.layouts import row

_ICONS = {
    "error": "alert-circle-outline",
    "warning": "alert-outline",
    "info": "information-outline",
    "success": "check-circle-outline",
}
_LONGEST_TEXT = 480
_MOST_LINES = 5
_WIDEST, _MARGIN = 760, 8
# The bar floats this far down, to clear the buttons above the views.
_TOP = 36


class NoticeBar(QFrame):
    """Shows the newest error, or else the newest notice. A button leads through the others."""

    def __init__(self, notices: Notices, events: Events, over: QWidget, slider: QWidget) -> None:
        """The `slider` is at the right of `over`, and is never covered."""
        super().__init__(over)
        self._notices, self._over, self._slider = notices, over, slider
        self._ranked: list[tuple[Hashable, Notice]] = []
        self._number = 0
        self._symbol, self.text, self.offer = QLabel(), label(wrap=True), text_button("", self._accept)
        self.more = QToolButton()
        self.more.setToolTip("Show the next notice")
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        theme.set_icon(self.more, "chevron-right")
        self.more.clicked.connect(self._turn)
        self.dismiss = icon_button("close", "Dismiss", self._dismiss)
        items = self._symbol, (self.text, 1), self.offer, self.more, self.dismiss
        self.setLayout(row(*items, margins=(10, 4, 4, 4), spacing=8))
        self.setObjectName("notice")
        over.installEventFilter(self)
        events.listen(Change.NOTICES, self.refresh)

    def refresh(self) -> None:
        newest_first = list(self._notices)[::-1]
        self._ranked, self._number = sorted(newest_first, key=lambda pair: pair[1].level != "error"), 0
        self._show()

    def _turn(self) -> None:
        self._number = (self._number + 1) % len(self._ranked)
        self._show()

    def _accept(self) -> None:
        if offer := self._ranked[self._number][1].offer:
            offer[1]()

    def _dismiss(self) -> None:
        self._notices.dismiss(self._ranked[self._number][0])

    def _show(self) -> None:
        self.setVisible(bool(self._ranked))
        if not self._ranked:
            return
        notice = self._ranked[self._number][1]
        self._symbol.setPixmap(theme.icon(_ICONS[notice.level]).pixmap(18, 18))
        shortened = "\n".join(notice.text[:_LONGEST_TEXT].split("\n")[:_MOST_LINES])
        is_whole = shortened == notice.text
        self.text.setText(shortened if is_whole else f"{shortened}…")
        self.text.setToolTip("" if is_whole else plain_tip(notice.text))
        self.offer.setVisible(notice.offer is not None)
        self.offer.setText(notice.offer[0] if notice.offer else "")
        self.more.setVisible(len(self._ranked) > 1)
        self.more.setText(f"{self._number + 1}/{len(self._ranked)}")
        self.setProperty("role", notice.level)
        self.style().polish(self)
        self._place()

    def _place(self) -> None:
        room = self._over.width() - self._slider.sizeHint().width()
        width = min(room - 2 * _MARGIN, _WIDEST)
        self.setGeometry((room - width) // 2, _TOP, width, self.heightForWidth(width))
        self.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show):
            self._place()
        return False

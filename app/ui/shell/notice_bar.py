"""Errors, warnings and offers, one at a time. They stand in the status bar, and so cover and move nothing."""

from collections.abc import Hashable

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtWidgets import QFrame, QLabel, QPlainTextEdit, QSizePolicy, QWidget
from superqt import QElidingLabel

from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.ui.widgets import theme
from app.ui.widgets.controls import icon_button, literal, plain_tip, small_button
from app.ui.widgets.layouts import row

_ICONS = {"error": "close-octagon", "warning": "alert", "info": "information", "success": "check-circle"}
_LONGEST_LINE = 480
_MOST_LINES = 12


class NoticeBar(QFrame):
    """Shows the newest error, or else the newest notice. A button leads through the others."""

    def __init__(self, notices: Notices, events: Events) -> None:
        super().__init__()
        self._notices = notices
        self._ranked: list[tuple[Hashable, Notice]] = []
        self._number = 0
        self._symbol, self.text = QLabel(), QElidingLabel()
        self.text.setTextFormat(Qt.TextFormat.PlainText)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.text.installEventFilter(self)
        self.read = small_button("Read all", self._show_whole, "Show the whole notice")
        self.offer = small_button("", self._accept, role="offer")
        self.more = small_button("", self._turn, "Show the next notice")
        self.dismiss = icon_button("close", "Dismiss", self._dismiss)
        self.whole = QPlainTextEdit(readOnly=True)
        self.whole.setObjectName("whole")
        # A text box that is itself the popup takes Esc and the clicks beside it, and so never closes.
        self._popup = QWidget(self, Qt.WindowType.Popup)
        self._popup.setLayout(row(self.whole))
        items = self._symbol, (self.text, 1), self.read, self.offer, self.more, self.dismiss
        self.setLayout(row(*items, margins=(6, 0, 0, 0), spacing=6))
        self.setObjectName("notice")
        self.hide()
        events.listen(Change.NOTICES, self.refresh)

    def refresh(self) -> None:
        newest_first = list(self._notices)[::-1]
        self._ranked = sorted(newest_first, key=lambda pair: (pair[1].level != "error", pair[1].is_aside))
        self._number = 0
        self._show()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._offer_the_rest()
        return False

    @property
    def _notice(self) -> Notice:
        return self._ranked[self._number][1]

    def _turn(self) -> None:
        self._number = (self._number + 1) % len(self._ranked)
        self._show()

    def _accept(self) -> None:
        if offer := self._notice.offer:
            offer[1]()

    def _dismiss(self) -> None:
        self._notices.dismiss(self._ranked[self._number][0])

    def _show(self) -> None:
        self.setVisible(bool(self._ranked))
        if not self._ranked:
            return
        notice = self._notice
        self._symbol.setPixmap(
            theme.icon(_ICONS[notice.level], theme.current().ink(notice.level)).pixmap(18, 18)
        )
        self._symbol.setAccessibleName(notice.level.capitalize())
        self.text.setText(notice.text[:_LONGEST_LINE].replace("\n", "  "))
        self.text.setToolTip(plain_tip(notice.text[:_LONGEST_LINE]))
        self.offer.setVisible(notice.offer is not None)
        self.offer.setText(literal(notice.offer[0]) if notice.offer else "")
        self.more.setVisible(len(self._ranked) > 1)
        self.more.setText(f"{self._number + 1}/{len(self._ranked)} ▸")
        self.setProperty("role", notice.level)
        self.style().polish(self)
        self._offer_the_rest()

    def _offer_the_rest(self) -> None:
        if self._ranked:
            room = self.text.width() + (0 if self.read.isHidden() else self.read.width())
            is_cut = self.text.fontMetrics().horizontalAdvance(self.text.text()) >= room
            self.read.setVisible(is_cut or len(self._notice.text) > _LONGEST_LINE)

    def _show_whole(self) -> None:
        whole, metrics = self._popup, self.fontMetrics()
        self.whole.setPlainText(self._notice.text)
        room = self.rect().adjusted(0, 0, -30, 0)
        needed = metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, self._notice.text).height()
        whole.resize(self.width(), min(needed, _MOST_LINES * metrics.height()) + metrics.height() + 8)
        whole.move(self.mapToGlobal(QPoint(0, -whole.height())))
        whole.show()

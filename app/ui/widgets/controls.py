"""The labels, buttons and progress bar that the panels share."""

import html
from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QMenu, QProgressBar, QPushButton, QSizePolicy, QToolButton
from superqt import QElidingLabel

from app.ui.widgets import theme

LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_PROGRESS_MS = 80


class Progress(QProgressBar):
    """Calls `poll` at intervals while it is shown, since a task does not announce its progress."""

    def __init__(self, poll: Callable[[], None]) -> None:
        super().__init__(textVisible=False, maximum=1000)
        self._ticker = QTimer(self, interval=_PROGRESS_MS)
        self._ticker.timeout.connect(poll)

    def show_fraction(self, fraction: float | None) -> None:
        """None hides the bar."""
        self.setVisible(fraction is not None)
        if fraction is None:
            self._ticker.stop()
            return
        self.setValue(int(fraction * self.maximum()))
        if not self._ticker.isActive():
            self._ticker.start()


def label(text: str = "", role: str | None = None, *, wrap: bool = False) -> QLabel:
    """A label is always plain text, since a file's name could otherwise pass for markup."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    if wrap:
        widget.setMinimumWidth(40)
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget


def summary_label() -> QElidingLabel:
    """A muted line that takes the width it is given, so that a long text never widens the window."""
    widget = QElidingLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", "muted")
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget


def show_summary(widget: QLabel, text: str | None) -> None:
    """The label may cut the text short, so the tooltip has all of it."""
    widget.setText(text or "")
    widget.setToolTip(plain_tip(text) if text else "")


def show_text(widget: QLabel, text: str | None) -> None:
    """A label with nothing to say takes no room."""
    widget.setText(text or "")
    widget.setVisible(bool(text))


def plain_tip(text: str) -> str:
    """Qt guesses whether a tooltip is markup, so it is always made markup."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>"


def literal(text: str) -> str:
    """For a button or a menu, which would take an ampersand as the mark of a key."""
    return text.replace("&", "&&")


def text_button(text: str, clicked: Callable[[], object], tip: str = "") -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(tip)
    button.clicked.connect(lambda: clicked())
    return button


def small_button(text: str, clicked: Callable[[], object], tip: str = "", role: str = "word") -> QToolButton:
    """A word with no frame, for where a push button is too large."""
    button = QToolButton()
    button.setText(text)
    button.setToolTip(tip)
    button.setProperty("role", role)
    button.clicked.connect(lambda: clicked())
    return button


def word_button(action: QAction, text: str = "", role: str = "word") -> QToolButton:
    """A command by name. `text` is a shorter name than the menu's."""
    if text:
        action.setIconText(text)
    button = QToolButton()
    button.setDefaultAction(action)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
    button.setProperty("role", role)
    return button


def word_menu(text: str, tip: str, menu: QMenu) -> QToolButton:
    button = small_button(f"{text} ▾", lambda: None, tip)
    button.setMenu(menu)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return button


def action_button(action: QAction) -> QToolButton:
    button = _icon_sized_button()
    button.setDefaultAction(action)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return button


def icon_button(icon: str, tip: str, clicked: Callable[[], object]) -> QToolButton:
    button = _icon_sized_button()
    theme.set_icon(button, icon)
    button.setToolTip(tip)
    button.setAccessibleName(tip)
    button.clicked.connect(lambda: clicked())
    return button


def menu_button(icon: str, tip: str, menu: QMenu) -> QToolButton:
    button = icon_button(icon, tip, lambda: None)
    button.setMenu(menu)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return button


def _icon_sized_button() -> QToolButton:
    button = QToolButton()
    button.setIconSize(QSize(18, 18))
    return button

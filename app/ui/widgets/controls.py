"""The labels and buttons that the panels share."""

import html
from collections.abc import Callable, Iterable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QCheckBox,
    QLabel,
    QLayout,
    QMenu,
    QToolButton,
)

from app.ui.widgets import theme


def label(text: str = "", role: str | None = None, *, wrap: bool = False) -> QLabel:
    """Always plain text, since it may come to hold a file's name."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    widget.setProperty("role", role)
    if wrap:
        widget.setMinimumWidth(40)
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget


def show_text(widget: QLabel, text: str | None) -> None:
    """A label with nothing to say takes no room."""
    widget.setText(text or "")
    widget.setVisible(bool(text))


def plain_tip(text: str) -> str:
    """Qt guesses whether a tooltip is markup, so it is always made markup."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>"


def check_box(text: str, tip: str) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(tip)
    return box


def add_buttons(layout: QLayout, actions: Iterable[QAction]) -> None:
    for action in actions:
        button = _small_button()
        button.setDefaultAction(action)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout.addWidget(button)


def icon_button(icon: str, tip: str, clicked: Callable[[], object]) -> QToolButton:
    button = _small_button()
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


def _small_button() -> QToolButton:
    button = QToolButton()
    button.setIconSize(QSize(18, 18))
    return button

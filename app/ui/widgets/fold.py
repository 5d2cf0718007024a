"""A heading that folds what is below it away."""

from PySide6.QtCore import QPoint, QSize, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QScrollArea, QToolButton, QWidget

from app.ui.widgets import theme
from app.ui.widgets.controls import label, word_button
from app.ui.widgets.layouts import column, row


class Fold(QToolButton):
    """Checked while `content` is shown. Its owner lays the two out, so that tools can stand beside it."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__()
        self.content = content
        self.setText(title)
        self.setObjectName(title.lower())
        _style_as_fold(self)
        self.setCheckable(True)
        self.toggled.connect(self._show)
        # Deferred, since the layout has yet to make room for the content.
        self.clicked.connect(lambda: QTimer.singleShot(0, self, self._scroll_to_content))
        self._show(False)

    def _show(self, is_open: bool) -> None:
        _show_chevron(self, is_open)
        # Showing a widget that has no parent yet would open it as a window.
        if not is_open or self.content.parentWidget():
            self.content.setVisible(is_open)

    def _scroll_to_content(self) -> None:
        """In a low window the content opens out of sight. Scrolls to it, but never past the heading."""
        if self.isChecked():
            scroll_to(self.content)
            scroll_to(self)


def fold_button(switch: QAction) -> QToolButton:
    """A heading that looks like a fold, for a switch that shows a panel elsewhere."""
    switch.setIconVisibleInMenu(False)
    switch.toggled.connect(lambda is_open: _show_chevron(switch, is_open))
    _show_chevron(switch, switch.isChecked())
    _style_as_fold(button := word_button(switch))
    return button


def _style_as_fold(button: QToolButton) -> None:
    button.setProperty("role", "fold")
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setIconSize(QSize(14, 14))


def _show_chevron(owner: QToolButton | QAction, is_open: bool) -> None:
    theme.set_icon(owner, "chevron-down" if is_open else "chevron-right")


class Section(QWidget):
    """Fields that belong together. With a title it can be a fold, or stand open under a plain heading."""

    def __init__(self, content: QWidget, title: str = "") -> None:
        super().__init__()
        self._content, self._heading = content, label(title, "heading")
        self.fold = Fold(title, content) if title else None
        self._heading.setContentsMargins(0, 4, 0, 0)
        self.setLayout(column(row(self.fold, self._heading, None) if title else row(), content, spacing=3))
        if self.fold:
            self.fold.toggled.connect(self._show)

    def set_foldable(self, is_foldable: bool) -> None:
        if self.fold:
            self.fold.setVisible(is_foldable)
            self._heading.setVisible(not is_foldable)
            self._show()

    def unfold(self) -> None:
        if self.fold and not self.fold.isHidden():
            self.fold.setChecked(True)

    def _show(self) -> None:
        assert self.fold
        self._content.setVisible(self.fold.isHidden() or self.fold.isChecked())


def scroll_to(widget: QWidget) -> None:
    """Brings its foot and then its top into sight, if it is in an area that scrolls."""
    area = widget.parentWidget()
    while area is not None and not isinstance(area, QScrollArea):
        area = area.parentWidget()
    if area is not None and (page := area.widget()) is not None:
        for y in (widget.height(), 0):
            area.ensureVisible(0, widget.mapTo(page, QPoint(0, y)).y(), 0, 4)

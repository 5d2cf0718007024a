"""A heading that folds what is below it away."""

from PySide6.QtCore import QPoint, QSize, Qt, QTimer
from PySide6.QtWidgets import QScrollArea, QToolButton, QWidget

from app.ui.widgets import theme


class Fold(QToolButton):
    """Checked while `content` is shown. Its owner lays the two out, so that tools can stand beside it."""

    def __init__(self, title: str, content: QWidget, *, is_open: bool = False) -> None:
        super().__init__()
        self.content, self.starts_open = content, is_open
        self.setText(title)
        self.setObjectName(title.lower())
        self.setProperty("role", "fold")
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setIconSize(QSize(14, 14))
        self.setCheckable(True)
        self.setChecked(is_open)
        self.toggled.connect(self._show)
        # Deferred, since the layout has yet to make room for the content.
        self.clicked.connect(lambda: QTimer.singleShot(0, self, self._scroll_to_content))
        self._show(is_open)

    def _show(self, is_open: bool) -> None:
        theme.set_icon(self, "chevron-down" if is_open else "chevron-right")
        # Showing a widget that has no parent yet would open it as a window.
        if not is_open or self.content.parentWidget():
            self.content.setVisible(is_open)

    def _scroll_to_content(self) -> None:
        """In a low window the content opens out of sight. Scrolls to it, but never past the heading."""
        area = self.parentWidget()
        while area is not None and not isinstance(area, QScrollArea):
            area = area.parentWidget()
        if area is None or not self.isChecked() or (page := area.widget()) is None:
            return
        for widget, y in ((self.content, self.content.height()), (self, 0)):
            area.ensureVisible(0, widget.mapTo(page, QPoint(0, y)).y(), 0, 4)

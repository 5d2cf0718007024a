"""How crowded a window is, and how much of it the views get."""

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QScrollBar,
    QToolButton,
    QWidget,
)

from app.ui.views.picture_area import PictureArea

_CONTROLS = QAbstractButton | QAbstractSpinBox | QComboBox | QAbstractSlider | QAbstractItemView


def controls(window):
    """Each button, box, slider and list that is shown, even if it is disabled or must be scrolled to."""
    return [
        widget
        for widget in window.findChildren(QWidget)
        if isinstance(widget, _CONTROLS) and not isinstance(widget, QScrollBar | QHeaderView)
        if widget.isVisible() and widget.window() is window and not widget.size().isEmpty()
    ]


def bare_icons(window):
    return [
        widget
        for widget in controls(window)
        if isinstance(widget, QToolButton) and not widget.icon().isNull()
        if widget.toolButtonStyle() == Qt.ToolButtonStyle.ToolButtonIconOnly
    ]


def picture_sizes(window):
    return [area.view_size for area in window.findChildren(PictureArea) if area.isVisible()]


def picture_share(window):
    return sum(width * height for width, height in picture_sizes(window)) / (window.width() * window.height())


def place(widget):
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


def is_in_sight(widget):
    """Whole, with no scrolling."""
    return widget.isVisible() and widget.visibleRegion().boundingRect() == widget.rect()

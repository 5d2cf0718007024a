"""Short ways to lay widgets out, and the containers that the panels share."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from app.ui.widgets.controls import action_button, label, show_text

Box = TypeVar("Box", bound=QBoxLayout)
Widget = TypeVar("Widget", bound=QWidget)
Item = QWidget | QLayout | QAction | tuple[QWidget, int] | None
"""An action becomes a button, a pair is a widget with its stretch factor, and None is a stretch."""
Margins = tuple[int, int, int, int]

LABEL_WIDTH = 84
SIDE_WIDTH = 218
"""The least width of a panel beside the views."""


def row(*items: Item, margins: Margins = (0, 0, 0, 0), spacing: int = 4) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, margins, spacing)


def column(*items: Item, margins: Margins = (0, 0, 0, 0), spacing: int = 6) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margins, spacing)


def form(
    rows: Iterable[tuple[str, QWidget | QLayout]], spacing: int = 4, label_width: int = LABEL_WIDTH
) -> QFormLayout:
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setVerticalSpacing(spacing)
    layout.setHorizontalSpacing(6)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field in rows:
        title = label(name, "muted")
        title.setMinimumWidth(label_width)
        if isinstance(field, QWidget):
            title.setToolTip(field.toolTip())
            field.setAccessibleName(name)
        layout.addRow(title, field)
    return layout


def grid(rows: Iterable[Iterable[QWidget]], *, wide_column: int, spacing: int) -> QGridLayout:
    layout = QGridLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setVerticalSpacing(spacing)
    layout.setHorizontalSpacing(6)
    layout.setColumnStretch(wide_column, 1)
    for number, cells in enumerate(rows):
        for place, cell in enumerate(cells):
            layout.addWidget(cell, number, place)
    return layout


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def keeping_room(widget: Widget) -> Widget:
    """It takes its room even while it is hidden, so that its neighbours keep still."""
    policy = widget.sizePolicy()
    policy.setRetainSizeWhenHidden(True)
    widget.setSizePolicy(policy)
    return widget


def under_a_line(widget: Widget, margins: Margins) -> Widget:
    widget.setObjectName("ruled")
    widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
    widget.setContentsMargins(*margins)
    return widget


def scrolling(widget: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidget(widget)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    # The bar is always shown. One that appears would narrow text that is already laid out, and cut it.
    area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    bar = area.verticalScrollBar()
    bar.setEnabled(False)
    bar.rangeChanged.connect(lambda _, most: bar.setEnabled(most > 0))
    area.setMinimumWidth(SIDE_WIDTH)
    return area


def _filled(layout: Box, items: Iterable[Item], margins: Margins, spacing: int) -> Box:
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    return extend(layout, *items)


def extend(layout: Box, *items: Item) -> Box:
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        elif isinstance(item, tuple):
            layout.addWidget(*item)
        else:
            layout.addWidget(action_button(item) if isinstance(item, QAction) else item)
    return layout


class PropertyTable(QWidget):
    """Names beside their values. A row with no value is hidden."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__()
        self._rows = {name: (label(name, "muted"), label(wrap=True)) for name in names}
        layout = grid(self._rows.values(), wide_column=1, spacing=2)
        layout.setHorizontalSpacing(12)
        self.setLayout(layout)
        for cell in self.findChildren(QLabel):
            cell.setAlignment(Qt.AlignmentFlag.AlignTop)

    def __getitem__(self, name: str) -> str:
        return self._rows[name][1].text()

    def show_values(self, values: Mapping[str, str | None]) -> None:
        for name, (title, value) in self._rows.items():
            show_text(value, values.get(name))
            title.setHidden(value.isHidden())

"""Short ways to lay widgets out, and the containers that the panels share."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from app.ui.widgets.controls import label, show_text

Box = TypeVar("Box", bound=QBoxLayout)
Item = QWidget | QLayout | None


class Steady(QWidget):
    """Grows with its content but does not shrink, so that its neighbours keep still while scrubbing."""

    def __init__(self, layout: QLayout) -> None:
        super().__init__()
        self.setLayout(layout)
        self._content = layout
        self._held = 0

    def let_go(self) -> None:
        self._held = 0
        QCoreApplication.postEvent(self, QEvent(QEvent.Type.LayoutRequest))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QResizeEvent) and event.size().width() != event.oldSize().width():
            self.let_go()
        elif event.type() == QEvent.Type.LayoutRequest:
            content = self._content
            needed = (
                content.totalHeightForWidth(self.width())
                if content.hasHeightForWidth()
                else content.totalSizeHint().height()
            )
            self._held = max(self._held, needed)
            self.setFixedHeight(self._held)
        return super().event(event)


def row(*items: Item, margins: tuple[int, int, int, int] = (0, 0, 0, 0), spacing: int = 4) -> QHBoxLayout:
    """None stands for a stretch."""
    return _filled(QHBoxLayout(), items, margins, spacing)


def column(*items: Item, margins: tuple[int, int, int, int] = (0, 0, 0, 0), spacing: int = 6) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margins, spacing)


def form(
    rows: Iterable[tuple[str, QWidget | QLayout]], spacing: int = 4, label_width: int = 84
) -> QFormLayout:
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setVerticalSpacing(spacing)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field in rows:
        title = label(name, "muted")
        title.setMinimumWidth(label_width)
        if isinstance(field, QWidget):
            title.setToolTip(field.toolTip())
            field.setAccessibleName(name)
        layout.addRow(title, field)
    return layout


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(widget: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidget(widget)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    # Always shown: a bar that appears would narrow the text after its height was computed, and cut it off.
    area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    bar = area.verticalScrollBar()
    bar.setEnabled(False)
    bar.rangeChanged.connect(lambda _, most: bar.setEnabled(most > 0))
    area.setMinimumWidth(230)
    return area


def _filled(layout: Box, items: Iterable[Item], margins: tuple[int, int, int, int], spacing: int) -> Box:
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


class PropertyTable(QWidget):
    """A row with no value is hidden."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__()
        self._rows = {name: (label(name, "muted"), label(wrap=True)) for name in names}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(1, 1)
        for number, cells in enumerate(self._rows.values()):
            for place, cell in enumerate(cells):
                cell.setAlignment(Qt.AlignmentFlag.AlignTop)
                grid.addWidget(cell, number, place)

    def __getitem__(self, name: str) -> str:
        return self._rows[name][1].text()

    def show_values(self, values: Mapping[str, str | None]) -> None:
        for name, (title, value) in self._rows.items():
            show_text(value, values.get(name))
            title.setHidden(value.isHidden())

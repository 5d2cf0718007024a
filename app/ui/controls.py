"""Small widgets that the panels share. Each `changed` signal is the user's doing, never the program's."""

import html
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from PySide6.QtCore import QCoreApplication, QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QResizeEvent, QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QScrollArea,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from app.ui import theme

Box = TypeVar("Box", bound=QBoxLayout)
Item = QWidget | QLayout | None


class NumberBox(QDoubleSpinBox):
    """Shows no needless zeros, takes a decimal comma, and ignores the wheel unless it has the focus."""

    changed = Signal(float)

    def __init__(self, low: float, high: float, step: float, suffix: str = "", decimals: int = 6) -> None:
        super().__init__()
        self.setDecimals(decimals)
        self.setRange(low, high)
        self.setSingleStep(step)
        self.setSuffix(suffix)
        self.setKeyboardTracking(False)
        self.setAccelerated(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumWidth(44)
        self.valueChanged.connect(self.changed)

    def show_value(self, value: float) -> None:
        # Setting the same value again would wipe out what is being typed.
        if round(value, self.decimals()) != self.value():
            with QSignalBlocker(self):
                self.setValue(value)

    def sizeHint(self) -> QSize:
        return QSize(72, super().sizeHint().height())

    def textFromValue(self, value: float) -> str:
        text = f"{value:.{self.decimals()}f}"
        return text.rstrip("0").rstrip(".") if "." in text else text

    def valueFromText(self, text: str) -> float:
        number = self._number(text)
        return self.value() if number is None else number

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        number = self._number(text)
        if number is not None and self.minimum() <= number <= self.maximum():
            return QValidator.State.Acceptable, text, position
        is_partial = set(self._bare(text)) <= set("0123456789+-., ")
        return QValidator.State.Intermediate if is_partial else QValidator.State.Invalid, text, position

    def fixup(self, text: str) -> str:
        """A number out of range becomes the nearest allowed one. Zero for a size is only refused."""
        number = self._number(text)
        if number is None or number <= 0 < self.minimum() < 1:
            return text
        return (
            self.prefix()
            + self.textFromValue(min(max(number, self.minimum()), self.maximum()))
            + self.suffix()
        )

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()

    def _bare(self, text: str) -> str:
        return text.removeprefix(self.prefix()).removesuffix(self.suffix())

    def _number(self, text: str) -> float | None:
        if text and text == self.specialValueText():
            return self.minimum()
        try:
            return float(self._bare(text).replace(",", "."))
        except ValueError:
            return None


class Choice(QComboBox):
    changed = Signal(object)

    def __init__(self, labels: Mapping[Any, str]) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._labels: dict[Any, str] = {}
        self.set_choices(labels)
        self.currentIndexChanged.connect(lambda: self.changed.emit(self.value()))

    def set_choices(self, labels: Mapping[Any, str]) -> None:
        if labels != self._labels:
            before = self.value() if self._labels else None
            self._labels = dict(labels)
            with QSignalBlocker(self):
                self.clear()
                self.addItems(list(labels.values()))
            if before in labels:
                self.show_value(before)

    def value(self) -> Any:
        return list(self._labels)[self.currentIndex()]

    def show_value(self, value: Any) -> None:
        with QSignalBlocker(self):
            self.setCurrentIndex(list(self._labels).index(value))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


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
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    # A bar that came and went would wrap the text anew, after its height had been worked out.
    area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
    bar = area.verticalScrollBar()
    bar.setEnabled(False)
    bar.rangeChanged.connect(lambda _, most: bar.setEnabled(most > 0))
    area.setMinimumWidth(230)
    return area


def _small_button() -> QToolButton:
    button = QToolButton()
    button.setIconSize(QSize(18, 18))
    return button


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

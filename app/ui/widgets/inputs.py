"""Boxes for a number, a choice or a tick. Each `changed` signal is the user's doing, never the program's."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QResizeEvent, QValidator, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QComboBox, QDoubleSpinBox

_MIXED = "Mixed"
_LEAST_DIGITS = 3
# The pixels that a line edit keeps free at its two ends.
_TEXT_MARGINS = 4


class NumberBox(QDoubleSpinBox):
    """Shows no needless zeros, takes a decimal comma, and ignores the wheel unless it has the focus.

    A number that is too long for the box is shown rounded, until the box has the focus.
    """

    changed = Signal(float)

    def __init__(
        self, low: float, high: float, step: float, suffix: str = "", decimals: int = 6, tip: str = ""
    ) -> None:
        super().__init__()
        self._is_edited = False
        self._unmixed: tuple[float, str] | None = None
        """The least value and its word, while the box says Mixed in their place."""
        self.setToolTip(tip)
        self.setAccessibleName(tip)
        self.setDecimals(decimals)
        self.setRange(low, high)
        self.setSingleStep(step)
        self.setSuffix(suffix)
        self.setKeyboardTracking(False)
        self.setAccelerated(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumWidth(44)
        self.valueChanged.connect(self.changed)

    def show_mixed(self) -> None:
        """For values that differ. The word stands below the range, so any typed number is a change."""
        with QSignalBlocker(self):
            if self._unmixed is None:
                self._unmixed = self.minimum(), self.specialValueText()
                self.setMinimum(self.minimum() - 10 ** -self.decimals())
                self.setSpecialValueText(_MIXED)
            if self.value() != self.minimum():
                self.setValue(self.minimum())

    def stepEnabled(self) -> QAbstractSpinBox.StepEnabledFlag:
        return QAbstractSpinBox.StepEnabledFlag.StepNone if self._unmixed else super().stepEnabled()

    def show_value(self, value: float) -> None:
        if self._unmixed:
            (least, word), self._unmixed = self._unmixed, None
            with QSignalBlocker(self):
                self.setMinimum(least)
                self.setSpecialValueText(word)
        # Setting the same value again would wipe out what is being typed.
        if round(value, self.decimals()) != self.value():
            with QSignalBlocker(self):
                self.setValue(value)

    def sizeHint(self) -> QSize:
        return QSize(72, super().sizeHint().height())

    def textFromValue(self, value: float) -> str:
        decimals = self.decimals()
        while decimals and abs(value) * 10**decimals >= 10**_LEAST_DIGITS and not self._is_edited:
            whole = self.prefix() + _plain(value, decimals) + self.suffix()
            if self.fontMetrics().horizontalAdvance(whole) + _TEXT_MARGINS <= self.lineEdit().width():
                break
            decimals -= 1
        return _plain(value, decimals)

    def valueFromText(self, text: str) -> float:
        number = self._number(text)
        is_only_shown = not self._is_edited and self._bare(text) == self.textFromValue(self.value())
        return self.value() if number is None or is_only_shown else number

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        number = self._number(text)
        if number is not None and self.minimum() <= number <= self.maximum():
            return QValidator.State.Acceptable, text, position
        is_partial = set(self._bare(text)) <= set("0123456789+-., ")
        return QValidator.State.Intermediate if is_partial else QValidator.State.Invalid, text, position

    def fixup(self, text: str) -> str:
        """A number out of range becomes the nearest allowed one. A size of zero is refused instead."""
        number = self._number(text)
        if number is None or number <= 0 < self.minimum() < 1:
            return text
        nearest = min(max(number, self.minimum()), self.maximum())
        return self.prefix() + self.textFromValue(nearest) + self.suffix()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()

    def focusInEvent(self, event: QFocusEvent) -> None:
        if not self._is_edited:
            self._is_edited = True
            self._write_again()
        super().focusInEvent(event)
        if event.reason() == Qt.FocusReason.MouseFocusReason:
            # Digits typed into a word such as Solid would be refused. Deferred, or the click would deselect.
            QTimer.singleShot(0, self, self.selectAll)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._is_edited = False
            self._write_again()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if not self._is_edited:
            self._write_again()

    def _write_again(self) -> None:
        # Setting the prefix makes Qt format the value again. It has no call for only that.
        self.setPrefix(self.prefix())

    def _bare(self, text: str) -> str:
        return text.removeprefix(self.prefix()).removesuffix(self.suffix())

    def _number(self, text: str) -> float | None:
        if text and text == self.specialValueText():
            return self.minimum()
        try:
            return float(self._bare(text).replace(",", "."))
        except ValueError:
            return None


def _plain(number: float, decimals: int) -> str:
    text = f"{number:.{decimals}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


class ChoiceBox(QComboBox):
    changed = Signal(object)

    def __init__(self, labels: Mapping[Any, str]) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumWidth(54)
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

    def show_mixed(self) -> None:
        with QSignalBlocker(self):
            self.setPlaceholderText(_MIXED)
            self.setCurrentIndex(-1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Tick(QCheckBox):
    changed = Signal(bool)

    def __init__(
        self, text: str = "", tip: str = "", changed: Callable[[bool], object] | None = None
    ) -> None:
        super().__init__(text)
        self.setToolTip(tip)
        self.clicked.connect(lambda: self.changed.emit(self.isChecked()))
        if changed:
            self.changed.connect(changed)

    def show_value(self, value: bool) -> None:
        self.setTristate(False)
        self.setCheckState(Qt.CheckState.Checked if value else Qt.CheckState.Unchecked)

    def show_mixed(self) -> None:
        """A click then ticks it."""
        self.setCheckState(Qt.CheckState.PartiallyChecked)

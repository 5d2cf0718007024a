"""The box for a row of the settings table."""

from typing import Any

from PySide6.QtGui import QValidator
from PySide6.QtWidgets import QAbstractSpinBox

from app.ui.widgets.inputs import ChoiceBox, NumberBox, Tick
from gpu_pipeline import toolkit

Field = NumberBox | ChoiceBox | Tick

AUTOMATIC_ADAPTER: dict[str | None, str] = {None: "Automatic"}
_LARGE = 1e6
# How far a box stops short of a bound that is itself refused, in parts of its step.
_BOUND_MARGIN = 1 / 50


class _LimitBox(NumberBox):
    """A limit from 0, or a word for no limit, which the box keeps as one step below 0.

    The arrows do not leave the word: 0 is the strictest limit, so a step up would tighten it.
    """

    def stepEnabled(self) -> QAbstractSpinBox.StepEnabledFlag:
        return QAbstractSpinBox.StepEnabledFlag.StepNone if self.value() < 0 else super().stepEnabled()

    def stepBy(self, steps: int) -> None:
        self.interpretText()
        if (value := self.value()) >= 0:
            stepped = value + steps * self.singleStep()
            self.setValue(self.minimum() if value == 0 > stepped else max(stepped, 0))
            self.selectAll()

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        if self._is_word(text):
            return QValidator.State.Acceptable, text, position
        if text.lstrip().startswith("-"):
            return QValidator.State.Invalid, text, position
        return super().validate(text, position)

    def valueFromText(self, text: str) -> float:
        return self.minimum() if self._is_word(text) else super().valueFromText(text)

    def _is_word(self, text: str) -> bool:
        """Any beginning of the word for no limit stands for that word, even an empty text."""
        return self.specialValueText().lower().startswith(self._bare(text).strip().lower())


def field_for(setting: toolkit.Setting) -> Field:
    field: Field
    match setting:
        case toolkit.Number():
            field = _number_box(setting)
        case toolkit.Choice():
            field = ChoiceBox(setting.choices)
        case toolkit.Switch():
            field = Tick()
        case toolkit.AdapterName():
            field = ChoiceBox(AUTOMATIC_ADAPTER)
        case _:
            raise TypeError(f"The window has no box for a {type(setting).__name__}.")
    field.setToolTip(_tip(setting))
    field.setAccessibleName(setting.label)
    return field


def setting_value(setting: toolkit.Setting, shown: Any) -> Any:
    """The setting's value for what its box shows."""
    is_none = isinstance(setting, toolkit.Number) and setting.if_none and shown == _lowest(setting)
    return None if is_none else shown


def box_value(setting: toolkit.Setting, value: Any) -> Any:
    """The inverse of `setting_value`."""
    return _lowest(setting) if value is None and isinstance(setting, toolkit.Number) else value


def _tip(setting: toolkit.Setting) -> str:
    if not (isinstance(setting, toolkit.Number) and setting.if_none):
        return setting.help
    if setting.none_word:
        meaning = " for a strict limit" * (setting.unit == "mm")
        return f"{setting.help}. Type a number{meaning}, or “{setting.none_word}”"
    return f"{setting.help}. Type 0 for “{setting.if_none}”"


def _lowest(number: toolkit.Number) -> float:
    """The lowest value of the setting's box, which stands for None if the number may be left out."""
    if number.sign == "any":
        return -_LARGE
    if number.sign == "positive":
        return 0 if number.if_none else 10**-number.decimals
    return -number.step if number.if_none else 0


def _number_box(number: toolkit.Number) -> NumberBox:
    high = _LARGE if number.below is None else number.below - number.step * _BOUND_MARGIN
    suffix = {"degrees": "°", "factor": " ×", "percent": "%"}.get(number.unit, f" {number.unit}")
    kind = _LimitBox if number.none_word else NumberBox
    box = kind(_lowest(number), high, number.step, suffix, number.decimals)
    box.setSpecialValueText(number.if_none or "")
    return box

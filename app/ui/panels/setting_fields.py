"""The box for a row of the settings table."""

from app.ui.widgets.inputs import Choice, NumberBox, Tick
from gpu_pipeline import support

Field = NumberBox | Choice | Tick

AUTOMATIC_ADAPTER: dict[str | None, str] = {None: "Automatic"}
_LARGE = 1e6
# How far a box stops short of a bound that is itself refused, in parts of its step.
_BOUND_MARGIN = 1 / 50


def field_for(setting: support.Setting) -> Field:
    field: Field
    match setting:
        case support.Number():
            field = _number_box(setting)
        case support.Choice():
            field = Choice(setting.choices)
        case support.Switch():
            field = Tick()
        case support.AdapterName():
            field = Choice(AUTOMATIC_ADAPTER)
        case _:
            raise TypeError(f"The window has no box for a {type(setting).__name__}.")
    if_none = setting.if_none if isinstance(setting, support.Number) else None
    field.setToolTip(f"{setting.help}. Type 0 for “{if_none}”" if if_none else setting.help)
    field.setAccessibleName(setting.label)
    return field


def _number_box(number: support.Number) -> NumberBox:
    """A number that may be left out is None at zero."""
    least_positive = 0 if number.if_none else 10**-number.decimals
    low = {"positive": least_positive, "not negative": 0, "any": -_LARGE}[number.sign]
    high = _LARGE if number.below is None else number.below - number.step * _BOUND_MARGIN
    suffix = {"degrees": "°", "factor": " ×"}.get(number.unit, f" {number.unit}")
    box = NumberBox(low, high, number.step, suffix, number.decimals)
    box.setSpecialValueText(number.if_none or "")
    return box

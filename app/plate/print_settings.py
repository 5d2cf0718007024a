"""How long each layer is lit, and how the plate moves in between."""

from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from gpu_pipeline import InputError


@dataclass(frozen=True)
class Row:
    """Describes a print setting. Its flag, its box in the panel and its validation follow from this."""

    label: str
    help: str
    unit: str
    """Empty for a count."""
    low: float
    high: float
    step: float
    lifts: bool = False
    """Whether it is about lifting, which a printer that tilts its vat does not do."""


def _row(default: float, row: Row) -> Any:
    return field(default=default, metadata={"row": row})


@dataclass(frozen=True, kw_only=True)
class PrintSettings:
    """The defaults are a start for a standard resin in layers of 0.05 mm."""

    exposure: float = _row(2.5, Row("Exposure", "How long a normal layer is lit", "s", 0.1, 60, 0.1))
    bottom_exposure: float = _row(
        32.0, Row("Bottom exposure", "How long a bottom layer is lit", "s", 0.1, 120, 1)
    )
    bottom_layers: int = _row(5, Row("Bottom layers", "How many layers grip the plate", "", 1, 50, 1))
    transition_layers: int = _row(
        10, Row("Transition", "Over how many further layers the exposure falls to normal", "", 0, 150, 1)
    )
    wait: float = _row(1.2, Row("Wait", "How long the resin settles before each exposure", "s", 0, 60, 0.5))
    lift: float = _row(5.0, Row("Lift", "How far the plate rises after a layer", "mm", 1, 30, 1, lifts=True))
    lift_speed: float = _row(
        65.0, Row("Lift speed", "How fast the plate rises", "mm/min", 5, 600, 5, lifts=True)
    )
    bottom_lift: float = _row(
        5.0, Row("Bottom lift", "How far the plate rises after a bottom layer", "mm", 1, 30, 1, lifts=True)
    )
    bottom_lift_speed: float = _row(
        65.0, Row("Bottom speed", "How fast it rises after a bottom layer", "mm/min", 5, 600, 5, lifts=True)
    )
    retract_speed: float = _row(
        150.0, Row("Retract speed", "How fast the plate comes down again", "mm/min", 5, 600, 5, lifts=True)
    )

    def __post_init__(self) -> None:
        for name, row in ROWS.items():
            value = getattr(self, name)
            is_number = isinstance(value, Real) and not isinstance(value, bool)
            if not (is_number and row.low <= value <= row.high and (row.unit or value == int(value))):
                bounds = f"from {row.low:g} to {row.high:g}"
                wanted = f"{bounds} {row.unit}" if row.unit else f"a whole number {bounds}"
                shown = f"{value:g}" if isinstance(value, float) else repr(value)
                raise InputError(f"The {name.replace('_', ' ')} must be {wanted}, not {shown}.")
            object.__setattr__(self, name, float(value) if row.unit else int(value))


ROWS: dict[str, Row] = {one.name: one.metadata["row"] for one in fields(PrintSettings)}

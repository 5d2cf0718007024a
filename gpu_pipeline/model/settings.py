"""What a slice is asked to be."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.limits import MAX_LAYERS, require_within

ENGINES = ("gpu", "hybrid", "cpu")
FILL_RULES = ("nonzero", "evenodd", "positive", "negative")
MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
# Rotations, never mirrors, that bring the named axis up.
AXIS_ROTATIONS = {
    "x": ((0, 1, 0), (0, 0, 1), (1, 0, 0)),
    "y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The command line's slicing options, under the same names. Lengths are millimetres."""

    layer_height: float = 0.2
    first_layer_height: float | None = None
    heights: Sequence[float] | None = None
    """Rising cut heights above the model's lowest point, used in place of the two layer heights."""
    engine: str = "gpu"
    adapter: str | None = None
    """An adapter's number in `adapters()`, or part of its name."""
    fill: str = "nonzero"
    max_gap: float = 10.0
    resolution: float = 0.0001
    units: str = "mm"
    scale: float = 1.0
    axis: str = "z"
    closing: float = 0.0
    offset: float = 0.0
    check: bool = False
    overhang_angle: float = 45.0
    """Degrees from the vertical."""
    min_wall: float = 0.4

    def __post_init__(self) -> None:
        for name in ("layer_height", "resolution", "scale", "min_wall"):
            require_positive(name, getattr(self, name))
        if self.first_layer_height is not None:
            require_positive("first_layer_height", self.first_layer_height)
        for name in ("max_gap", "closing", "overhang_angle"):
            require_not_negative(name, getattr(self, name))
        require_finite("offset", self.offset)
        if self.overhang_angle >= 90:
            raise InputError(f"The overhang angle must be under 90 degrees, not {self.overhang_angle}.")
        require_choice("engine", self.engine, ENGINES)
        require_choice("fill", self.fill, FILL_RULES)
        require_choice("units", self.units, MM_PER_UNIT)
        require_choice("axis", self.axis, AXIS_ROTATIONS)
        if self.heights is not None:
            object.__setattr__(self, "heights", _rising_heights(self.heights))


def orientation(settings: Settings) -> NDArray[np.float64]:
    """The 3×3 matrix from a mesh's coordinates to millimetres with the slicing axis up."""
    return np.array(AXIS_ROTATIONS[settings.axis], float) * (settings.scale * MM_PER_UNIT[settings.units])


def require_finite(name: str, value: float) -> None:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"The {_spoken(name)} must be a finite number, not {value!r}.")


def require_positive(name: str, value: float) -> None:
    require_finite(name, value)
    if value <= 0:
        raise InputError(f"The {_spoken(name)} must be greater than zero, not {value}.")


def require_not_negative(name: str, value: float) -> None:
    require_finite(name, value)
    if value < 0:
        raise InputError(f"The {_spoken(name)} must not be negative, but is {value}.")


def require_choice(name: str, value: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"The {_spoken(name)} must be one of {', '.join(choices)}, not {value!r}.")


def _spoken(name: str) -> str:
    return name.replace("_", " ")


def _rising_heights(heights: Sequence[float]) -> tuple[float, ...]:
    if not isinstance(heights, Collection):
        raise InputError("The heights must be a list of numbers.")
    require_within(len(heights), MAX_LAYERS, "layers")
    for height in heights:
        require_finite("cut height", height)
    if len(heights) == 0 or any(low >= high for low, high in pairwise(heights)):
        raise InputError("The heights must be one or more numbers, each greater than the one before.")
    return tuple(map(float, heights))

"""What the user has set up: the unit of undo."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from gpu_pipeline import Settings, support

Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Part:
    """A model, or an object of a project: scaled about its file's origin, turned about its middle, moved."""

    key: int
    path: Path | None
    """None for the sample."""
    units: str = "mm"
    scale: float = 1.0
    rotation: Triple = (0.0, 0.0, 0.0)
    """Degrees about x, then y, then z."""
    position: Triple = (0.0, 0.0, 0.0)
    visible: bool = True
    negative: bool = False
    fill_holes: bool = False
    object_name: str = ""
    """Which object of a slicer's project it is. Empty for a whole file."""
    plate: int = 1
    """Where its file has it."""
    opening: int = 0
    """The same for the parts that came from opening one file once."""

    def __post_init__(self) -> None:
        support.require_choice("units", self.units, support.MM_PER_UNIT)
        support.require_positive("scale", self.scale)
        for number in (*self.rotation, *self.position):
            support.require_finite("placement", number)

    @property
    def name(self) -> str:
        return self.object_name or self.file_name

    @property
    def file_name(self) -> str:
        return self.path.name if self.path else "Sample rotor"

    @property
    def factor(self) -> float:
        return self.scale * support.MM_PER_UNIT[self.units]

    def matrix(self, middle: NDArray[np.float64]) -> NDArray[np.float64]:
        """From the file's coordinates, in which the model's middle is given, to millimetres on the plate."""
        # Rounding makes quarter turns exact.
        turn = Rotation.from_euler("xyz", self.rotation, degrees=True).as_matrix().round(15)
        pivot = middle * self.factor
        matrix = np.eye(4)
        matrix[:3, :3] = turn * self.factor
        matrix[:3, 3] = pivot - turn @ pivot + self.position
        return matrix


@dataclass(frozen=True)
class Checks:
    """Kept apart from the slicing settings, so that changing them slices nothing again."""

    kinds: frozenset[str] = frozenset()
    limits: Mapping[str, Any] = field(default_factory=dict)
    """The settings that the checks depend on, by name. Those not given take their defaults."""

    def __post_init__(self) -> None:
        settings = Settings(**self.limits)
        limits = {name: getattr(settings, name) for name in support.settings_in("checks")}
        object.__setattr__(self, "limits", limits)
        for kind in self.kinds:
            support.require_choice("check", kind, support.ALL_CHECKS)

    def changed(self, kinds: frozenset[str] | None = None, **limits: Any) -> Checks:
        return Checks(self.kinds if kinds is None else kinds, {**self.limits, **limits})

    def limits_of(self, kind: str) -> dict[str, Any]:
        name = support.ALL_CHECKS[kind].limit
        return {name: self.limits[name]} if name else {}


@dataclass(frozen=True)
class Project:
    parts: tuple[Part, ...] = ()
    settings: Settings = field(default_factory=Settings)
    """Units and scale belong to each part, and are left at their defaults here."""
    checks: Checks = field(default_factory=Checks)
    plates: Mapping[int, int | None] = field(default_factory=dict)
    """By opening: the plate that is chosen, or None for all."""

    @property
    def listed(self) -> tuple[Part, ...]:
        """The parts on the chosen plates."""
        return tuple(part for part in self.parts if self.plates.get(part.opening) in (None, part.plate))

    @property
    def shown(self) -> tuple[Part, ...]:
        return tuple(part for part in self.listed if part.visible)

    @property
    def bodies(self) -> tuple[Part, ...]:
        return tuple(part for part in self.shown if not part.negative)

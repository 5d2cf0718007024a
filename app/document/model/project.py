"""What the user has set up: the unit of undo."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from app import kit as kits
from app.kit import KitOptions
from app.printers import Printer
from gpu_pipeline import Settings, toolkit

Triple = tuple[float, float, float]
SHAPES = ("box", "cylinder")


@dataclass(frozen=True)
class Part:
    """A model, or an object of a project.

    It is scaled about its file's origin, stretched and then turned about its middle, and moved.
    """

    key: int
    path: Path | None
    """None for the sample and the shapes."""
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
    stretch: Triple = (1.0, 1.0, 1.0)
    """A factor along each of its own axes. A negative one mirrors."""
    shape: str = ""
    """One of `SHAPES`, in place of a file."""
    copy: int = 1
    """Tells duplicates apart by name."""
    holes: tuple[tuple[Triple, Triple, float], ...] = ()
    """As those of `Settings`, but in its file's coordinates."""
    cures: tuple[tuple[Triple, str, float], ...] = ()
    """Likewise."""

    def __post_init__(self) -> None:
        toolkit.require_choice("units", self.units, toolkit.MM_PER_UNIT)
        toolkit.require_positive("scale", self.scale)
        for number in (*self.rotation, *self.position):
            toolkit.require_finite("placement", number)
        for number in self.stretch:
            toolkit.require_finite("size", number)
            toolkit.require_positive("size", abs(number))
        if self.holes or self.cures:
            Settings(holes=self.holes, cures=self.cures)  # type: ignore[arg-type]
        if self.shape:
            toolkit.require_choice("shape", self.shape, SHAPES)

    @property
    def name(self) -> str:
        return (self.object_name or self.file_name) + (f" ({self.copy})" if self.copy > 1 else "")

    @property
    def file_name(self) -> str:
        return self.path.name if self.path else self.shape.capitalize() or "Sample rotor"

    @property
    def is_sample(self) -> bool:
        return not (self.path or self.shape)

    @property
    def is_mirrored(self) -> bool:
        return math.prod(self.stretch) < 0

    @property
    def factor(self) -> float:
        return self.scale * toolkit.MM_PER_UNIT[self.units]

    @property
    def turn(self) -> NDArray[np.float64]:
        return _turn_of(*self.rotation).copy()

    def matrix(self, middle: NDArray[np.float64]) -> NDArray[np.float64]:
        """From the file's coordinates, in which the model's middle is given, to millimetres on the plate."""
        turn, pivot = self.turn * self.stretch, middle * self.factor
        matrix = np.eye(4)
        matrix[:3, :3] = turn * self.factor
        matrix[:3, 3] = pivot - turn @ pivot + self.position
        return matrix


@lru_cache(maxsize=256)
def _turn_of(*degrees: float) -> NDArray[np.float64]:
    """Kept, since a drag asks for each many times. Rounding makes quarter turns exact."""
    turn: NDArray[np.float64] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    return turn.round(15)


def without_pin_edits(options: KitOptions) -> KitOptions:
    """With none, it spares the window the import of what makes kits."""
    return kits.automatic_pins(options) if options.has_pin_edits else options


def every_check(*, resin: bool) -> frozenset[str]:
    """What --check stands for."""
    return frozenset(kind for kind, check in toolkit.ALL_CHECKS.items() if resin or not check.resin)


@dataclass(frozen=True)
class Checks:
    """Kept apart from the slicing settings, so that changing them slices nothing again."""

    kinds: frozenset[str] = frozenset()
    limits: Mapping[str, Any] = field(default_factory=dict)
    """The settings that the checks depend on, by name. Those not given take their defaults."""

    def __post_init__(self) -> None:
        settings = Settings(**self.limits)
        limits = {name: getattr(settings, name) for name in toolkit.settings_in("checks")}
        object.__setattr__(self, "limits", limits)
        for kind in self.kinds:
            toolkit.require_choice("check", kind, toolkit.ALL_CHECKS)

    def changed(self, kinds: frozenset[str] | None = None, **limits: Any) -> Checks:
        return Checks(self.kinds if kinds is None else kinds, {**self.limits, **limits})

    def limits_of(self, kind: str) -> dict[str, Any]:
        name = toolkit.ALL_CHECKS[kind].limit
        return {name: self.limits[name]} if name else {}


@dataclass(frozen=True)
class Defaults:
    """The user's own choices, where the open work has others. `defaults.py` has the rules."""

    before_project: Project | None = None
    """All of them, once the work is a project."""
    displaced: Mapping[str, Any] = field(default_factory=dict)
    """By name: the values of settings that a kit or a slicer's project has changed."""
    at_opening: Project | None = None
    """The settings and the kit that the models started with."""


@dataclass(frozen=True)
class Project:
    parts: tuple[Part, ...] = ()
    settings: Settings = field(default_factory=Settings)
    """Units and scale belong to each part, and are left at their defaults here."""
    checks: Checks = field(default_factory=Checks)
    plates: Mapping[int, int | None] = field(default_factory=dict)
    """By opening: the plate that is chosen, or None for all."""
    printer: Printer | None = None
    """With its exposure and lifts. It changes no layer, but for the traps that are filled."""
    kit: KitOptions | None = None
    """It changes no layer."""
    defaults: Defaults = field(default_factory=Defaults, compare=False, repr=False)
    """Never saved. They are here so that undo brings them back with the work that they belong to."""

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

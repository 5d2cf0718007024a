"""A part: one object of a file, with its place on the plate and whatever it has of its own."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.plate.loaded_file import LoadedFile
from app.plate.model import ModelObject
from app.plate.settings import with_zero_as_off
from gpu_pipeline import Settings, toolkit

Triple = tuple[float, float, float]
SHAPES = ("box", "cylinder")


@dataclass(frozen=True)
class Part:
    """A model, or an object of a project.

    It is scaled about its file's origin; stretched, sheared and turned about its middle; and then moved.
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
    """The plate of the slicer's project on which its file has it."""
    opening: int = 0
    """The same for the parts that came from opening one file once."""
    stretch: Triple = (1.0, 1.0, 1.0)
    """A factor along each of its own axes. A negative one mirrors."""
    shape: str = ""
    """One of `SHAPES`, in place of a file."""
    copy: int = 1
    """Tells duplicates apart by name."""
    holes: tuple[tuple[Triple, Triple, float], ...] = ()
    """Drain holes placed by hand, as in `Settings` but in its file's coordinates."""
    cures: tuple[tuple[Triple, str, float], ...] = ()
    """Cures of single traps and cups, also in its file's coordinates."""
    hollow: float | None = None
    """Its own wall thickness. For this and the next four settings, None is the plate's and 0 is off."""
    drain: float | None = None
    offset: float | None = None
    fill: str | None = None
    close_holes: bool | None = None
    sink: float = 0.0
    """How many millimetres of it lie below the bed on purpose, and are not made."""
    owner: int | None = None
    """Of a negative: the key of the only body that it cuts, and moves with. With None it cuts them all."""
    shear: Triple = (0.0, 0.0, 0.0)
    """x by y, x by z and y by z. A slanted negative is sheared when its owner is stretched."""
    group: int | None = None
    """The same for bodies that the user has grouped, which are placed as one."""
    supports: str | None = None
    """Its own strength of supports, or "none". None is the plate's."""
    tips: tuple[tuple[Triple, float, str], ...] = ()
    """Tips placed or removed by hand, as in `Settings` but in its file's coordinates."""
    free_faces: tuple[tuple[Triple, float], ...] = ()
    """A point of its surface in its file's coordinates, and millimetres: see `faces_kept_free`."""

    def __post_init__(self) -> None:
        toolkit.require_choice("units", self.units, toolkit.MM_PER_UNIT)
        toolkit.require_positive("scale", self.scale)
        toolkit.require_not_negative("sink", self.sink)
        for number in (*self.rotation, *self.position, *self.shear):
            toolkit.require_finite("placement", number)
        for number in self.stretch:
            toolkit.require_finite("size", number)
            toolkit.require_positive("size", abs(number))
        if self.holes or self.cures or self.own_settings:
            Settings(holes=self.holes, cures=self.cures, **self.own_settings)  # type: ignore[arg-type]
        if self.tips:
            object.__setattr__(self, "tips", toolkit.checked_tips(self.tips))
        if self.free_faces:
            object.__setattr__(self, "free_faces", tuple(_checked_mark(*mark) for mark in self.free_faces))
        object.__setattr__(self, "group" if self.negative else "owner", None)
        if self.shape:
            toolkit.require_choice("shape", self.shape, SHAPES)

    @property
    def own_settings(self) -> dict[str, Any]:
        """The fields of `Settings` that it has in place of the plate's."""
        own = {name: value for name in toolkit.PART_SETTINGS if (value := getattr(self, name)) is not None}
        return own and with_zero_as_off(own)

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
        xy, xz, yz = self.shear
        turn = self.turn @ [[1, xy, xz], [0, 1, yz], [0, 0, 1]] * self.stretch
        pivot = middle * self.factor
        matrix = np.eye(4)
        matrix[:3, :3] = turn * self.factor
        matrix[:3, 3] = pivot - turn @ pivot + self.position
        return matrix


def _checked_mark(point: Triple, radius: float) -> tuple[Triple, float]:
    """No limit is kept as 0, since JSON has no infinity."""
    radius = 0.0 if radius == math.inf else radius
    toolkit.require_not_negative("radius of a free face", radius)
    for number in point:
        toolkit.require_finite("point of a free face", number)
    x, y, z = map(float, point)
    return (x, y, z), float(radius)


@lru_cache(maxsize=256)
def _turn_of(*degrees: float) -> NDArray[np.float64]:
    """Kept, since a drag asks for each many times. Rounding makes quarter turns exact."""
    if not any(degrees):
        return np.eye(3)
    from scipy.spatial.transform import Rotation  # Slow to import.

    turn: NDArray[np.float64] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    return turn.round(15)


@dataclass(frozen=True)
class Placed:
    """A part together with the file that holds its mesh."""

    part: Part
    file: LoadedFile
    lift: float = 0.0
    """How many millimetres it is raised to be supported. That is in `matrix`, but never in the part."""
    axis: str = "z"
    """The slicing axis, along which it is raised."""
    cut_at: float | None = None
    """Of a sunk body that is raised: the height below which it is not made."""

    @property
    def source(self) -> ModelObject:
        """The part as its file has it."""
        return self.file.objects[self.part.object_name]

    @cached_property
    def matrix(self) -> NDArray[np.float64]:
        matrix = self.part.matrix(self.source.bounds.mean(axis=0))
        if self.lift:
            matrix[:3, 3] += self.lift * self.up
        return matrix

    @property
    def up(self) -> NDArray[np.float64]:
        return np.array(toolkit.AXIS_ROTATIONS[self.axis][2], float)

    @property
    def unlifted(self) -> Placed:
        return Placed(self.part, self.file) if self.lift else self

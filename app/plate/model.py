"""What a model file holds once it is read: a solid, or a slicer's named objects on their plates."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from app.mending import JoinedMesh, Tally, has_inverted_object, mend
from app.mending.faces import Array, Repairer
from app.plate.layer_heights import LayerHeights
from app.plate.print_file import PrintFile
from app.wording import counted
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Reproducer, Settings, toolkit


def is_3mf(path: Path) -> bool:
    return path.suffix.lower() == ".3mf"


NO_PLATE = 0
"""The plate of an object that lies beside them all."""


class Stance(NamedTuple):
    """How supported parts stand. Each is the field of `Settings` with that name, and so holds for a plate."""

    elevation: float = Settings.elevation
    raft: bool = Settings.raft

    @staticmethod
    def of(settings: Settings) -> Stance:
        return Stance(settings.elevation, settings.raft)


class OwnSettings(msgspec.Struct, frozen=True):
    """What a slicer's project sets for one object. Each is the field of `Part` with that name."""

    hollow: float | None = None
    fill: str | None = None
    close_holes: bool | None = None
    holes: tuple[tuple[tuple[float, float, float], tuple[float, float, float], float], ...] = ()
    """In the coordinates of the object's solid."""
    supports: str | None = None
    tips: tuple[tuple[tuple[float, float, float], float, str], ...] = ()


@dataclass(frozen=True, eq=False)
class ModelObject:
    name: str
    """Unique within its file."""
    solid: Mesh | Assembly
    plate: int = 1
    own: OwnSettings = field(default_factory=OwnSettings)
    stance: Stance = field(default_factory=Stance)

    @cached_property
    def meshes(self) -> list[Mesh]:
        return list(Assembly([self.solid]).meshes())

    @cached_property
    def triangles(self) -> int:
        return sum(len(mesh.faces) for mesh in self.meshes)

    @cached_property
    def bounds(self) -> Array:
        return bounds_of(self.solid)


def bounds_of(solid: Mesh | Assembly) -> Array:
    return toolkit.column_bounds(np.concatenate([mesh.bounds for mesh in Assembly([solid]).meshes()]))


def joined(objects: Sequence[ModelObject], *, is_3mf: bool) -> Mesh | Assembly | None:
    """The objects as one solid. Those without negative volumes are joined into one mesh."""
    parts: list[Mesh | Assembly] = []
    for solid in (one.solid for one in objects):
        parts += solid.bodies if isinstance(solid, Assembly) and not solid.negatives else [solid]
    if plain := [part for part in parts if isinstance(part, Mesh)]:
        whole = JoinedMesh.of(plain) if is_3mf else Mesh.joined(plain)
        parts = [whole, *(part for part in parts if isinstance(part, Assembly))]
    return Assembly(parts) if len(parts) > 1 else next(iter(parts), None)


def require_plate(plate: int, count: int, occupied: Collection[int] = (1,)) -> None:
    """Refuses a plate that is missing or empty. A `count` of 0 means one plate."""
    if not 1 <= plate <= max(count, 1):
        has = f"plates 1 to {count}" if count > 1 else "only one"
        raise InputError(f"There is no plate {plate}: the file has {has}.")
    if plate not in occupied:
        raise InputError(f"Plate {plate} has nothing to slice.")


def plates_warning(objects: Sequence[ModelObject]) -> str | None:
    """A warning if objects of several plates are sliced together, since they are not printed together."""
    plates = {one.plate for one in objects}
    if len(plates) < 2:
        return None
    beside = " and of objects that are on no plate" if NO_PLATE in plates else ""
    return (
        f"The layers are of {counted(len(plates - {NO_PLATE}), 'plate')}{beside}, sliced as one. "
        "To slice one plate alone, add --plate and its number."
    )


@dataclass(frozen=True)
class Model:
    path: Path
    solid: Mesh | Assembly
    """In millimetres with Z up if the file declares its units, else as stored."""
    declares_units: bool = False
    warnings: tuple[str, ...] = ()
    likely_units: str | None = None
    """Either "in" or "m" when a file without units is too small to be in millimetres."""
    plates: tuple[str, ...] = ()
    """The names of all plates that a slicer's project lists. A name may be empty."""
    layer_heights: LayerHeights | None = None
    """None unless it is a slicer's project that stores some."""
    objects: tuple[ModelObject, ...] = field(default=(), compare=False)
    """The objects that `solid` is made of. Empty unless the file is a slicer's project."""
    looks_y_up: bool = False
    """Whether it plainly stands on its -Y side, in a format that names no up axis."""
    reproducer: Reproducer | None = None
    """What is replayed in place of a slice. `solid` then only shows its segments."""
    print_file: PrintFile | None = None
    """What is outlined in place of a slice. `solid` then only stands in for it."""

    @property
    def has_mesh(self) -> bool:
        return not (self.reproducer or self.print_file)

    def mended(
        self, *, fill_holes: bool = True, turn_shells: bool = True, cancel: CancelToken | None = None
    ) -> Model:
        """What was done is added to the warnings. Turning examines every shell, which takes time."""
        cancel, in_3mf = cancel or CancelToken(), is_3mf(self.path)
        solids = [one.solid for one in self.objects] or [self.solid]
        outcomes = [
            mend(solid, fill_holes=fill_holes, turn_shells=turn_shells, is_3mf=in_3mf, cancel=cancel)
            for solid in solids
        ]
        warnings = (*self.warnings, *sum((one.tally for one in outcomes), Tally()).sentences())
        if all(new.solid is old for new, old in zip(outcomes, solids, strict=True)):
            return replace(self, warnings=warnings)
        objects = tuple(
            replace(old, solid=new.solid) for old, new in zip(self.objects, outcomes, strict=False)
        )
        solid = joined(objects, is_3mf=in_3mf) or outcomes[0].solid
        return replace(self, solid=solid, warnings=warnings, objects=objects)

    def turned_on_demand(self, *, fill_holes: bool, cancel: CancelToken) -> Model:
        """As `mended`, but its shells are examined and turned only by a slice that gives cause."""
        plain = self.mended(fill_holes=fill_holes, turn_shells=False, cancel=cancel)
        turning = toolkit.Turning(_Turner(self, fill_holes, plain.warnings), has_inverted_object(plain.solid))
        return replace(plain, solid=toolkit.with_turning(plain.solid, turning))

    def with_faces_agreeing(self, cancel: CancelToken) -> Model:
        """Turns flipped faces as reading does, for a model that was read with repair off."""
        if not self.has_mesh:
            return self
        repairer = Repairer(True, cancel)
        objects = tuple(replace(one, solid=repairer.of_solid(one.solid)) for one in self.objects)
        solid = joined(objects, is_3mf=is_3mf(self.path)) or repairer.of_solid(self.solid)
        return replace(self, solid=solid, warnings=(*self.warnings, *repairer.warnings()), objects=objects)


@dataclass(eq=False)
class _Turner:
    """Turns a model once, however often it is sliced. Unlike a closure, it can be pickled with its solid."""

    model: Model
    fill_holes: bool
    said: tuple[str, ...]
    turned: Model | None = None

    def __call__(self, cancel: CancelToken) -> tuple[Mesh | Assembly, list[str]]:
        self.turned = self.turned or self.model.mended(fill_holes=self.fill_holes, cancel=cancel)
        return self.turned.solid, [text for text in self.turned.warnings if text not in self.said]

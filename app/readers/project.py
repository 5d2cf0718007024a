"""A slicer's project: named objects on plates, above a bed."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from app.mending import JoinedMesh
from app.readers.bed import above_bed
from app.readers.input_file import InputFile, some_quoted
from app.readers.layer_heights import LayerHeights
from app.readers.scene import Node, Placement, placed_solid, prepare
from app.readers.triangles import Array, Triangles
from app.wording import counted
from gpu_pipeline import Assembly, InputError, Mesh, toolkit

MAX_OBJECTS = 10_000
NO_PLATE = 0
"""The plate of an object that lies beside them all."""
_LONGEST_NAME = 200


class Item(NamedTuple):
    name: str
    placement: Placement
    plate: int = 1


@dataclass(frozen=True)
class SlicerProject:
    items: Sequence[Item]
    has_bed: bool
    """Whether z = 0 is the bed."""
    layer_heights: LayerHeights | None = None
    plates: Sequence[str] = ()
    """Their names, which may be empty."""


@dataclass(frozen=True, eq=False)
class ModelObject:
    name: str
    """No other object of its file has it."""
    solid: Mesh | Assembly
    plate: int = 1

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
    corners = np.concatenate([mesh.bounds for mesh in Assembly([solid]).meshes()])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def build_objects(
    project: SlicerProject, plate: int | None, repair: Callable[[Triangles], Triangles], file: InputFile
) -> list[ModelObject]:
    """Those of one plate or of all, as they are printed."""
    toolkit.require_within(len(project.items), MAX_OBJECTS, "objects in a project")
    names = _distinct(item.name for item in project.items)
    items = [item._replace(name=name) for item, name in zip(project.items, names, strict=True)]
    if plate is not None:
        require_plate(plate, len(project.plates), {item.plate for item in items})
        items = [item for item in items if item.plate == plate]
    prepare(Node(None, [item.placement for item in items]), repair, file)
    objects, cut, buried = [], [], []
    for item in items:
        if (whole := placed_solid(Node(None, [item.placement]), file)) is None:
            continue
        solid = above_bed(whole, file.cancel) if project.has_bed else whole
        if solid is None:
            buried.append(item.name)
            continue
        if solid is not whole:
            cut.append(item.name)
        objects.append(ModelObject(item.name, solid, item.plate))
    if buried and not objects:
        raise InputError("It has nothing to slice: every object lies below the bed.")
    if cut:
        file.warn(f"Cut off what the project sinks below the bed, from {some_quoted(cut)}.")
    if buried:
        file.warn(f"Left out what lies wholly below the bed: {some_quoted(buried)}.")
    return objects


def joined(objects: Sequence[ModelObject], *, is_3mf: bool) -> Mesh | Assembly | None:
    """One mesh of all that has no negative volumes, beside the assemblies of what has."""
    parts: list[Mesh | Assembly] = []
    for solid in (one.solid for one in objects):
        parts += solid.bodies if isinstance(solid, Assembly) and not solid.negatives else [solid]
    if plain := [part for part in parts if isinstance(part, Mesh)]:
        whole = JoinedMesh.of(plain) if is_3mf else Mesh.joined(plain)
        parts = [whole, *(part for part in parts if isinstance(part, Assembly))]
    return Assembly(parts) if len(parts) > 1 else next(iter(parts), None)


def require_plate(plate: int, count: int, occupied: Collection[int] = (1,)) -> None:
    """A file that lists no plates has one."""
    if not 1 <= plate <= max(count, 1):
        has = f"plates 1 to {count}" if count > 1 else "only one"
        raise InputError(f"There is no plate {plate}: the file has {has}.")
    if plate not in occupied:
        raise InputError(f"Plate {plate} has nothing to slice.")


def plates_warning(objects: Sequence[ModelObject]) -> str | None:
    """For objects that are sliced together though they are not printed together."""
    plates = {one.plate for one in objects}
    if len(plates) < 2:
        return None
    beside = " and of objects that are on no plate" if NO_PLATE in plates else ""
    return (
        f"The layers are of {counted(len(plates - {NO_PLATE}), 'plate')}{beside}, sliced as one. "
        "To slice one plate alone, add --plate and its number."
    )


def tidy_name(name: str) -> str:
    return " ".join(name.split())[:_LONGEST_NAME]


def _distinct(names: Iterable[str]) -> Iterator[str]:
    """Copies become "name (2)" and so on."""
    copies: Counter[str] = Counter()
    for name in names:
        name = distinct = tidy_name(name) or "Object"
        while copies[distinct]:
            copies[name] += 1
            distinct = f"{name} ({copies[name]})"
        copies[distinct] = 1
        yield distinct

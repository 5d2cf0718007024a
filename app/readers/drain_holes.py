"""PrusaSlicer's drain holes, which are cylinders of a given depth. Layerscope's go through one wall."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec import structs

from app.mending.faces import Array
from app.plate.model import OwnSettings
from app.readers.input_file import quoted
from app.readers.markup import numbers
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh

Item = TypeVar("Item")

_HEAD = "drain_holes_format_version=1"
_LINE = re.compile(r"object_id=([0-9]{1,9})\|(.*)")
_NUMBERS_PER_HOLE = 8
# A cylinder starts this far outside the surface, both in the file and on the scaled object.
_STICK_OUT_MM = 1.0
# A line is moved this far aside, since the middle of a face is often on an edge between its triangles.
_ASIDE_MM = np.array([1.37e-6, 0.59e-6])
_ROUND_OFF_MM = 0.001
_SIDES = 64


class StoredHole(NamedTuple):
    """Scaling an object changes neither the radius nor the depth."""

    point: Array
    """On the surface."""
    direction: Array
    """Into the material."""
    radius: float
    depth: float

    def transformed(self, matrix: Array) -> "StoredHole":
        way = matrix[:3, :3] @ self.direction
        return self._replace(point=matrix[:3, :3] @ self.point + matrix[:3, 3], direction=_unit(way))


def stored_holes(text: str, object_count: int) -> dict[int, list[StoredHole]]:
    """By the object's number, from 1. They are in millimetres, whatever the model's unit."""
    head, *lines = [line.strip() for line in text.splitlines() if line.strip()] or [_HEAD]
    if head != _HEAD:
        raise InputError(
            f"Its drain holes cannot be read: their list starts with {quoted(head)}, not {_HEAD}."
        )
    try:
        return lists_by_object(lines, object_count, _holes_in)
    except InputError as error:
        raise InputError(f"The list of its drain holes is damaged. {error}") from error


def lists_by_object(
    lines: Iterable[str], object_count: int, read: Callable[[Array], list[Item]]
) -> dict[int, list[Item]]:
    """What `read` makes of each line's numbers. Support points are listed as holes are."""
    lists: dict[int, list[Item]] = {}
    for line in lines:
        if not (match := _LINE.fullmatch(line)):
            raise InputError(f"The line {quoted(line)} names no object.")
        if not 1 <= (number := int(match[1])) <= object_count:
            raise InputError(f"There is no object {number}.")
        lists.setdefault(number, []).extend(read(numbers(match[2].split(), float)))
    return lists


def _holes_in(values: Array) -> list[StoredHole]:
    if len(values) % _NUMBERS_PER_HOLE or not np.isfinite(values).all():
        raise InputError(f"Each hole must have {_NUMBERS_PER_HOLE} finite numbers.")
    rows = values.reshape(-1, _NUMBERS_PER_HOLE)
    if not (rows[:, 3:6].any(axis=1) & (rows[:, 6:] > 0).all(axis=1)).all():
        raise InputError("Each hole must have a direction, and a positive radius and depth.")
    return [
        StoredHole(
            row[:3] + _STICK_OUT_MM * (way := _unit(row[3:6])),
            way,
            float(row[6]),
            float(row[7]) - _STICK_OUT_MM,
        )
        for row in rows
    ]


class Drilling(NamedTuple):
    solid: Mesh | Assembly
    own: OwnSettings
    keeps_depths: bool
    """Whether each hole takes away what its cylinder does."""


def with_holes(
    solid: Mesh | Assembly, own: OwnSettings, holes: Iterable[StoredHole], cancel: CancelToken
) -> Drilling:
    """Without hollowing, a hole that does not just open a cavity, such as a socket, becomes a negative."""
    drains, cylinders, keeps_depths = [], [], True
    for hole in holes:
        if not np.isfinite([*hole.point, *hole.direction, 2 * hole.radius]).all():
            raise InputError("A drain hole's place or size is not a finite number.")
        entry, wall_end, next_wall = _walls_along(solid, hole, own.hollow, cancel)
        is_open = -_STICK_OUT_MM - _ROUND_OFF_MM <= entry < hole.depth
        fits = is_open and wall_end - _ROUND_OFF_MM <= hole.depth <= next_wall + _ROUND_OFF_MM
        if own.hollow or not is_open or (fits and next_wall < np.inf and not own.close_holes):
            point = hole.point + (entry if is_open else 0) * hole.direction
            drains.append((tuple(point.tolist()), tuple(hole.direction.tolist()), 2 * hole.radius))
            keeps_depths &= fits
        else:
            cylinders.append(_cylinder(hole))
    carved = Assembly([solid], cylinders) if cylinders else solid
    return Drilling(carved, structs.replace(own, holes=tuple(drains)), keeps_depths)


def _cylinder(hole: StoredHole) -> Mesh:
    from trimesh import creation  # Slow to import.

    made = creation.cylinder(1, 1, _SIDES)
    middle, length = (hole.depth - _STICK_OUT_MM) / 2, hole.depth + _STICK_OUT_MM
    points = made.vertices * (hole.radius, hole.radius, length) + (0, 0, middle)
    return Mesh(points @ _frame(hole.direction) + hole.point, made.faces)


def _walls_along(
    solid: Mesh | Assembly, hole: StoredHole, wall: float | None, cancel: CancelToken
) -> tuple[float, float, float]:
    """How deep the first wall starts and ends, and the next starts, after hollowing. Infinite for none."""
    stretches = _material_along(solid, hole.point, hole.direction, cancel)
    ahead = stretches[stretches[:, 1] > -_STICK_OUT_MM]
    entry, end, following = np.append(ahead, [np.inf] * 3)[:3].tolist()
    return (entry, entry + wall, end - wall) if wall and end - entry > 2 * wall else (entry, end, following)


def _material_along(solid: Mesh | Assembly, point: Array, way: Array, cancel: CancelToken) -> Array:
    """(n, 2): how far from the point the line enters the material and leaves it, in order."""
    crossings = {}
    for mesh in Assembly([solid]).meshes(negatives=True):
        cancel.raise_if_cancelled()
        crossings[mesh] = _crossings(mesh, point, way)
    ends = np.unique(np.concatenate([depths for depths, _ in crossings.values()]).round(6))
    middles = (ends[:-1] + ends[1:]) / 2

    def holds(part: Mesh | Assembly) -> Array:
        if isinstance(part, Mesh):
            depths, signs = crossings[part]
            return np.asarray(np.append(0, signs.cumsum())[np.searchsorted(depths, middles)] != 0)
        added, taken = (np.any([*map(holds, parts)], axis=0) for parts in (part.bodies, part.negatives))
        return np.asarray(added & ~taken)

    return ends[np.flatnonzero(np.diff(np.r_[False, holds(solid), False]))].reshape(-1, 2)


def _crossings(mesh: Mesh, point: Array, way: Array) -> tuple[Array, Array]:
    """The rising distances at which the line meets faces, and 1 or -1 for the side from which it does."""
    frame = _frame(way)
    x, y, along = frame @ mesh.vertices.T - (frame @ point + [*_ASIDE_MM, 0])[:, None]
    # Only a face with corners on both sides, in both directions, can hold the line.
    sides = (np.where(x > 0, 1, 2) | np.where(y > 0, 4, 8)).astype(np.uint8)[mesh.faces]
    faces = mesh.faces[sides[:, 0] | sides[:, 1] | sides[:, 2] == 15]
    second, third = np.roll(faces, -1, axis=1), np.roll(faces, -2, axis=1)
    weights = x[second] * y[third] - y[second] * x[third]
    is_met = (weights > 0).all(axis=1) | (weights < 0).all(axis=1)
    totals = weights[is_met].sum(axis=1)
    depths = (weights * along[faces])[is_met].sum(axis=1) / totals
    order = depths.argsort()
    return depths[order], np.sign(totals)[order]


def _frame(way: Array) -> Array:
    """Three axes as rows, of which this is the last."""
    across = _unit(np.cross(way, np.eye(3)[np.abs(way).argmin()]))
    return np.array([across, np.cross(way, across), way])


def _unit(vector: Array) -> Array:
    # The squares of very large or small numbers would be lost.
    vector = vector / np.abs(vector).max()
    return np.asarray(vector / np.linalg.norm(vector))

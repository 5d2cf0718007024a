"""Converts holes, cures, tips and free faces from their part's coordinates to the plate's, for the engine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.plate.free_faces import faces_kept_free
from app.plate.part import Placed, Triple
from gpu_pipeline import LayerStack, Mesh, Settings, toolkit


class Mouth(NamedTuple):
    """Where a hole begins, in the coordinates of the layers. `position` indexes the setting `source`."""

    place: NDArray[np.float64]
    inward: NDArray[np.float64]
    diameter: float
    source: str
    position: int | None
    is_drilled: bool = True


def marks_of(plate: Sequence[Placed]) -> dict[str, Any]:
    """The `holes` and `cures` of these parts, as fields of `Settings`."""
    bodies = [placed for placed in plate if not placed.part.negative]
    holes = [
        toolkit.Hole(point_under(one.matrix, point), direction_under(one.matrix, direction), diameter)
        for one in bodies
        for point, direction, diameter in one.part.holes
    ]
    cures = [
        toolkit.Cure(point_under(one.matrix, point), action, diameter)
        for one in bodies
        for point, action, diameter in one.part.cures
    ]
    return {name: tuple(marks) for name, marks in (("holes", holes), ("cures", cures)) if marks}


def tips_of(placed: Placed) -> list[toolkit.Tip]:
    """Moved all at once, since a slicer's project may have hundreds."""
    own = () if placed.part.negative else placed.part.tips
    points = points_under(placed.matrix, np.reshape([tip[0] for tip in own], (-1, 3)))
    return [toolkit.Tip(tuple(point), *tip[1:]) for point, tip in zip(points.tolist(), own, strict=True)]


def with_marks(settings: Settings, plate: Sequence[Placed]) -> Settings:
    """The settings with the parts' marks after their own. Those for supports need a `support_area`."""
    marks, tips, free = marks_of(plate), list[toolkit.Tip](), list[Mesh]()
    for one in plate if settings.support_area else ():
        # All other marks are about the automatic supports, and wait until the part has those.
        is_supported = not one.part.negative and (one.part.supports or settings.supports) != "none"
        tips += (tip for tip in tips_of(one) if is_supported or tip.action == "add")
        free += faces_kept_free(one) if is_supported else ()
    marks = {name: own for name, own in (marks | {"tips": tips, "keep_free": free}).items() if own}
    joined: dict[str, Any] = {name: (*getattr(settings, name), *own) for name, own in marks.items()}
    return replace(settings, **joined) if marks else settings


def mouths_of(stack: LayerStack) -> list[Mouth]:
    """The mouths of the drilled holes, and then of those that were placed but not drilled."""
    mouths = []
    for one in stack.drilled:
        place = np.array(one.outer_end)
        mouths.append(Mouth(place, one.inner_end - place, one.diameter, one.source, one.index))
    drilled = {one.position for one in mouths if one.source == "holes"}
    for index, (point, direction, diameter) in enumerate(stack.settings.holes):
        if index not in drilled:
            place = np.array(point_under(stack.transform, point))
            inward = np.array(direction_under(stack.transform, direction))
            mouths.append(Mouth(place, inward, diameter, "holes", index, is_drilled=False))
    return mouths


def owner_of(field: str, mark: object, plate: Sequence[Placed]) -> tuple[Placed, int] | None:
    """The part that a hole or a cure on the plate came from, and its index in that part's list."""
    for placed in plate:
        if mark in (own := marks_of([placed]).get(field, ())):
            return placed, own.index(mark)
    return None


def points_under(matrix: NDArray[np.floating], points: NDArray[np.floating]) -> NDArray[np.float64]:
    """An array of any shape whose last axis is x, y and z."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def point_under(matrix: NDArray[np.floating], point: ArrayLike) -> Triple:
    x, y, z = (matrix[:3, :3] @ np.asarray(point) + matrix[:3, 3]).tolist()
    return x, y, z


def direction_under(matrix: NDArray[np.floating], direction: ArrayLike) -> Triple:
    x, y, z = (matrix[:3, :3] @ np.asarray(direction)).tolist()
    return x, y, z

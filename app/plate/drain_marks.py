"""Holes and cures belong to a part, and go where it goes. The engine wants them on the plate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.plate.part import Placed, Triple
from gpu_pipeline import LayerStack, Settings, toolkit


class Mouth(NamedTuple):
    """Where a hole begins, in the coordinates of the layers. It was asked for at `position` of `source`."""

    place: NDArray[np.float64]
    inward: NDArray[np.float64]
    diameter: float
    source: str
    position: int | None
    is_drilled: bool = True


def with_marks(settings: Settings, plate: Sequence[Placed]) -> Settings:
    """Those of the parts come after any that the settings have."""
    bodies = [placed for placed in _bodies(plate) if placed.part.holes or placed.part.cures]
    if not bodies:
        return settings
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
    return replace(settings, holes=(*settings.holes, *holes), cures=(*settings.cures, *cures))


def mouths_of(stack: LayerStack, marked: Settings) -> list[Mouth]:
    """Of the holes that were drilled, and then of those that were placed but left out."""
    mouths = [
        Mouth(
            np.array(one.outer_end),
            np.subtract(one.inner_end, one.outer_end),
            one.diameter,
            one.source,
            one.index,
        )
        for one in stack.drilled
    ]
    drilled = {one.position for one in mouths if one.source == "holes"}
    for index, (point, direction, diameter) in enumerate(marked.holes):
        if index not in drilled:
            place, inward = point_under(stack.transform, point), direction_under(stack.transform, direction)
            mouths.append(
                Mouth(np.array(place), np.array(inward), diameter, "holes", index, is_drilled=False)
            )
    return mouths


def owner_of(field: str, index: int, marked: Settings, plate: Sequence[Placed]) -> tuple[Placed, int] | None:
    """The part that a hole or a cure of `with_marks` came from, and which of its own it is."""
    own = [(one, number) for one in _bodies(plate) for number in range(len(getattr(one.part, field)))]
    at = index - len(getattr(marked, field)) + len(own)
    return own[at] if at >= 0 else None


def point_under(matrix: NDArray[np.floating], point: ArrayLike) -> Triple:
    x, y, z = (matrix[:3, :3] @ np.asarray(point) + matrix[:3, 3]).tolist()
    return x, y, z


def direction_under(matrix: NDArray[np.floating], direction: ArrayLike) -> Triple:
    x, y, z = (matrix[:3, :3] @ np.asarray(direction)).tolist()
    return x, y, z


def _bodies(plate: Sequence[Placed]) -> Iterator[Placed]:
    return (placed for placed in plate if not placed.part.negative)

"""Holes and cures belong to a part, and go where it goes. The engine wants them on the plate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.document.plate import Placed
from app.document.project import Triple
from gpu_pipeline import Settings, support


def with_marks(settings: Settings, plate: Sequence[Placed]) -> Settings:
    """Those of the parts come after any that the settings have."""
    bodies = [placed for placed in _bodies(plate) if placed.part.holes or placed.part.cures]
    if not bodies:
        return settings
    holes = [
        support.Hole(point_under(one.matrix, point), direction_under(one.matrix, direction), diameter)
        for one in bodies
        for point, direction, diameter in one.part.holes
    ]
    cures = [
        support.Cure(point_under(one.matrix, point), action, diameter)
        for one in bodies
        for point, action, diameter in one.part.cures
    ]
    return replace(settings, holes=(*settings.holes, *holes), cures=(*settings.cures, *cures))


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

"""PrusaSlicer's support points, which become tips that the automatic supports start from."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from app.mending.faces import Array
from app.plate.part import Triple
from app.readers.drain_holes import lists_by_object
from app.readers.input_file import quoted
from gpu_pipeline import InputError, toolkit

_HEAD = "support_points_format_version=1"
_NUMBERS_PER_POINT = 5


class StoredPoint(NamedTuple):
    """Scaling an object does not change the radius."""

    point: Array
    radius: float

    def transformed(self, matrix: Array) -> "StoredPoint":
        return self._replace(point=matrix[:3, :3] @ self.point + matrix[:3, 3])


def stored_points(text: str, object_count: int) -> dict[int, list[StoredPoint]]:
    """By the object's number, from 1. They are in millimetres, whatever the model's unit."""
    head, *lines = [line.strip() for line in text.splitlines() if line.strip()] or [_HEAD]
    if head != _HEAD:
        raise InputError(f"Their list starts with {quoted(head)}, not {_HEAD}.")
    return lists_by_object(lines, object_count, _points_in)


def _points_in(values: Array) -> list[StoredPoint]:
    if len(values) % _NUMBERS_PER_POINT or not np.isfinite(values).all():
        raise InputError(f"Each point must have {_NUMBERS_PER_POINT} finite numbers.")
    return [StoredPoint(row[:3], float(row[3])) for row in values.reshape(-1, _NUMBERS_PER_POINT)]


def as_tips(points: Iterable[StoredPoint]) -> tuple[tuple[Triple, float, str], ...]:
    return tuple(
        (tuple(point.tolist()), min(max(2 * radius, toolkit.LEAST_TIP), toolkit.GREATEST_TIP), "plan")
        for point, radius in points
    )

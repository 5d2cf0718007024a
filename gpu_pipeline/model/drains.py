"""The holes and cures that a slice can be asked for, and the account of what it drilled and filled."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.requirements import (
    is_row,
    require_choice,
    require_finite,
    require_positive,
    require_within,
)

Point = tuple[float, float, float]

_MOST_OF_EACH = 10_000


class Hole(NamedTuple):
    """Point and direction are in the mesh's coordinates. The diameter is in millimetres."""

    point: Point
    """On the model's surface."""
    direction: Point
    """Into the material, of any length."""
    diameter: float


class Cure(NamedTuple):
    """Fills or drains the one trap or cup that holds the point, which is in the mesh's coordinates."""

    point: Point
    action: str
    """fill or drain."""
    diameter: float = 3.0
    """The diameter of the holes that drain it, in millimetres."""


@dataclass(frozen=True)
class DrilledHole:
    """A cylinder that was taken out of the layers, in their coordinates."""

    outer_end: Point
    inner_end: Point
    diameter: float
    source: str
    """The field of `Settings` that asked for it: holes, cures or drain."""
    index: int | None
    """The hole's position in the `source` field, if that is a list."""


@dataclass(frozen=True)
class Fill:
    """A void, or a pocket of the hollowing, that is solid in the layers."""

    place: Point
    """Inside it, in the coordinates of the layers."""
    volume: float
    """In mm³."""
    source: str
    """The field of `Settings` that asked for it: fill_traps, cures or drain."""


def checked_holes(holes: Sequence[Any]) -> tuple[Hole, ...]:
    rows = checked_rows(holes, "holes", "(point, direction, diameter)", (3,))
    made = tuple(
        Hole(
            checked_point("point of a hole", point),
            checked_point("direction of a hole", way),
            _diameter(diameter),
        )
        for point, way, diameter in rows
    )
    if not all(any(hole.direction) for hole in made):
        raise InputError("The direction of a hole must not be zero.")
    return made


def checked_cures(cures: Sequence[Any]) -> tuple[Cure, ...]:
    given = [Cure(*row) for row in checked_rows(cures, "cures", "(point, action[, diameter])", (2, 3))]
    for cure in given:
        require_choice("action of a cure", cure.action, ("fill", "drain"))
    return tuple(
        Cure(checked_point("point of a cure", point), action, _diameter(diameter))
        for point, action, diameter in given
    )


def checked_rows(rows: Sequence[Any], name: str, form: str, sizes: Collection[int]) -> Sequence[Any]:
    if not isinstance(rows, Collection) or not all(is_row(row, *sizes) for row in rows):
        raise InputError(f"The {name} must be a list of {form}.")
    require_within(len(rows), _MOST_OF_EACH, name)
    return rows


def checked_point(name: str, point: Any) -> Point:
    if not is_row(point, 3):
        raise InputError(f"The {name} must be three numbers, not {point!r}.")
    for value in point:
        require_finite(name, value)
    x, y, z = map(float, point)
    return x, y, z


def _diameter(diameter: float) -> float:
    require_positive("diameter of a hole", diameter)
    return float(diameter)

"""What one slice is asked to make: solids that share a grid and heights, each with its own settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.mesh import Assembly, MeshLike
from gpu_pipeline.model.requirements import is_row, require_choice
from gpu_pipeline.model.settings import Settings

PART_SETTINGS = ("fill", "offset", "hollow", "drain")
"""The fields of `Settings` in which a group may differ from its plate. It may also add holes and cures."""

GivenGroup = tuple[MeshLike | Assembly, Mapping[str, Any]]


class PlateGroup(NamedTuple):
    model: Assembly
    settings: Settings
    """Its holes and cures are the plate's, followed by its own."""
    hole_numbers: tuple[int, ...]
    cure_numbers: tuple[int, ...]
    """The position of each in the lists of the whole plate."""


class Plate(NamedTuple):
    groups: tuple[PlateGroup, ...]
    settings: Settings
    """As given, with the holes and cures of all groups appended."""

    @staticmethod
    def of(given: Sequence[GivenGroup], settings: Settings) -> Plate:
        if not isinstance(given, Sequence) or not all(
            is_row(row, 2) and isinstance(row[1], Mapping) for row in given
        ):
            raise InputError("The groups must be a list of (solid, its own settings by name).")
        if not given:
            raise InputError("There is nothing to slice: the list of groups is empty.")
        groups, holes, cures = [], list(settings.holes), list(settings.cures)
        for solid, fields in given:
            own = _overridden(settings, fields)
            model = solid if isinstance(solid, Assembly) else Assembly([solid])
            hole_numbers = _appended(holes, own.holes, len(settings.holes))
            groups.append(
                PlateGroup(model, own, hole_numbers, _appended(cures, own.cures, len(settings.cures)))
            )
        has_grown = len(holes) + len(cures) > len(settings.holes) + len(settings.cures)
        return Plate(tuple(groups), replace(settings, holes=holes, cures=cures) if has_grown else settings)


def _overridden(settings: Settings, fields: Mapping[str, Any]) -> Settings:
    if not fields:
        return settings
    for name in fields:
        require_choice("setting of a group", name, (*PART_SETTINGS, "holes", "cures"))
    # None and 0 switch a setting off, which is its default.
    given = {
        name: getattr(Settings, name) if value is None or (name in PART_SETTINGS and value == 0) else value
        for name, value in fields.items()
    }
    own = replace(settings, **{"holes": (), "cures": (), **given})
    return replace(own, holes=(*settings.holes, *own.holes), cures=(*settings.cures, *own.cures))


def _appended(of_plate: list[Any], of_group: Sequence[Any], shared: int) -> tuple[int, ...]:
    """Appends the rows of a group after its `shared` first ones. Returns where all its rows are."""
    first = len(of_plate)
    of_plate += of_group[shared:]
    return (*range(shared), *range(first, len(of_plate)))

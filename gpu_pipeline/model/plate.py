"""What one slice is asked to make: solids that share a grid and heights, each with its own settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.mesh import Assembly, MeshLike
from gpu_pipeline.model.requirements import is_row, require_choice
from gpu_pipeline.model.settings import Settings, is_supported, is_uneven

PART_SETTINGS = ("fill", "close_holes", "offset", "hollow", "drain", "supports")
"""The fields of `Settings` in which a group may differ from its plate."""

GivenGroup = tuple[MeshLike | Assembly, Mapping[str, Any]]


class PlateGroup(NamedTuple):
    model: Assembly
    settings: Settings


class Plate(NamedTuple):
    groups: tuple[PlateGroup, ...]
    settings: Settings

    @staticmethod
    def of(given: Sequence[GivenGroup], settings: Settings) -> Plate:
        if not isinstance(given, Sequence) or not all(
            is_row(row, 2) and isinstance(row[1], Mapping) for row in given
        ):
            raise InputError("The groups must be a list of (solid, its own settings by name).")
        if not given:
            raise InputError("There is nothing to slice: the list of groups is empty.")
        plate = Plate(tuple(_group(solid, own, settings) for solid, own in given), settings)
        first = settings.first_layer_height or settings.layer_height
        if plate.has_supports and (is_uneven(settings) or settings.heights or first != settings.layer_height):
            raise InputError(
                "Supports need layers of one thickness, as a printer does. "
                "Slice with no adaptive layers, height ranges, cut heights or first layer height."
            )
        return plate

    @property
    def is_supported(self) -> bool:
        """Whether any group asks for automatic supports."""
        return any(is_supported(group.settings) for group in self.groups)

    @property
    def has_supports(self) -> bool:
        return self.is_supported or bool(self.settings.tips)


def _group(solid: MeshLike | Assembly, own: Mapping[str, Any], settings: Settings) -> PlateGroup:
    for name in own:
        require_choice("setting of a group", name, PART_SETTINGS)
    # None and 0 switch a setting off, which is its default.
    given = {name: getattr(Settings, name) if value in (None, 0) else value for name, value in own.items()}
    model = solid if isinstance(solid, Assembly) else Assembly([solid])
    return PlateGroup(model, replace(settings, **given) if given else settings)

"""The project of a printer file. Its layers are finished, so only the engine and the checks can be chosen."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from app.plate.part import Part
from app.plate.print_file import PrintFile
from app.plate.project import SavedProject
from gpu_pipeline import InputError, Settings, toolkit

FINISHED = "A printer file's layers are finished"


def without_shaping(project: SavedProject) -> SavedProject:
    """With only those settings that apply to a printer file."""
    kept = {name: getattr(project.plate_settings, name) for name in toolkit.MASK_SETTINGS}
    return replace(project, plate_settings=Settings(**kept), printer=None, kit=None)


def require_as_stored(project: SavedProject) -> None:
    if project.print_file is None:
        return
    part, *others = project.parts
    if others:
        raise InputError("A printer file opens alone. To set it beside a model, compare the two.")
    if part != Part(part.key, part.path, opening=part.opening) or project.bed:
        raise InputError(f"{FINISHED}, so it cannot be moved, turned, scaled, hidden or changed.")
    plain = without_shaping(project)
    for name in ("printer", "kit"):
        if getattr(project, name):
            raise InputError(f"{FINISHED}, so it takes no {name}.")
    for one in fields(Settings):
        if getattr(project.plate_settings, one.name) != getattr(plain.plate_settings, one.name):
            raise InputError(f"{FINISHED}, so the setting {one.name} does not apply.")


def layer_heights_of(print_file: PrintFile) -> dict[str, Any]:
    """The settings that give a model the file's usual layer height, and its first."""
    thicknesses = np.diff(print_file.masks.boundaries).round(9)
    values, counts = np.unique(thicknesses[1:] if thicknesses[1:].size else thicknesses, return_counts=True)
    usual, first = float(values[counts.argmax()]), float(thicknesses[0])
    return {"layer_height": usual, "first_layer_height": None if first == usual else first}

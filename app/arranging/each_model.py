"""Turns, sinks or copies each model that is shown. A group counts as one model."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from numbers import Integral

import numpy as np

from app.arranging.layout import arranged, shown_keys
from app.plate import placing
from app.plate.part import Part
from app.plate.project import SavedProject
from app.plate.selection import NewKey, Selection, Unit, middle_of, require_keys
from app.readers.slicer_project import MAX_OBJECTS
from gpu_pipeline import CancelToken, InputError, Progress, toolkit


def rotated(
    project: SavedProject,
    degrees: Sequence[float],
    keys: Collection[int] | None = None,
    *,
    keeps_touching: bool = True,
    new_key: NewKey | None = None,
) -> SavedProject:
    """Turns each model, or those with these keys, by degrees about X, Y and Z, and rests it on the bed.

    Each turns about its own middle. With `keeps_touching`, models whose boxes touch count as one.
    """
    if np.shape(degrees) != (3,):
        raise InputError(f"A rotation is three angles, about X, Y and Z, not {degrees!r}.")
    require_keys(project, keys)
    keys = shown_keys(project) if keys is None else keys
    each = Selection(project, keys, new_key, keeps_touching=keeps_touching)
    frame = placing.upright(each.axis)
    turn = frame @ Part(0, None, rotation=(degrees[0], degrees[1], degrees[2])).turn @ frame.T
    turned = (each.turned_unit(unit, turn, middle_of(unit, each.axis)) for unit in each.units)
    return each.with_units(map(each.resting, turned))


def sunk(
    project: SavedProject, mm: float, *, keeps_touching: bool = True, new_key: NewKey | None = None
) -> SavedProject:
    """Lowers each model `mm` into the bed, below which nothing is sliced. 0 lifts those that were sunk."""
    toolkit.require_not_negative("sink", mm)
    each = Selection(project, shown_keys(project), new_key, keeps_touching=keeps_touching)
    units = [unit for unit in each.units if mm or any(placed.part.sink for placed in unit)]
    return each.with_units(each.standing(unit, each.bed - mm, sinks=True) for unit in units)


def copied(
    project: SavedProject,
    count: int,
    keys: Collection[int] | None = None,
    *,
    new_key: NewKey | None = None,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> SavedProject:
    """Copies each model, or those with these keys, until there are `count` of it, and arranges them all.

    Copies that the project has already are counted, and none is removed.
    """
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"The number of copies must be a whole number from 1, not {count!r}.")
    require_keys(project, keys)
    each = Selection(project, shown_keys(project), new_key, keeps_touching=False)
    project, alike = each.project, defaultdict[object, list[Unit]](list)
    for unit in each.units:
        alike[_likeness(project, unit)].append(unit)
    by_lack = defaultdict[int, list[Part]](list)
    for units in alike.values():
        if len(units) < count and (
            keys is None or any(one.part.key in keys for unit in units for one in unit)
        ):
            by_lack[count - len(units)] += (placed.part for placed in units[0])
    _require_room(project, by_lack)
    for lack, parts in by_lack.items():
        originals = Selection(project, [part.key for part in parts], new_key, keeps_touching=False)
        project = originals.copied([(0, 0, 0)] * lack)
    return arranged(project, new_key=new_key, progress=progress, cancel=cancel)


def _likeness(project: SavedProject, unit: Unit) -> object:
    """The same for models that differ only in where they stand on the bed, and in how they are spun."""
    keys = {placed.part.key for placed in unit}
    parts = [*unit, *(project.with_file(part) for part in project.shown if part.owner in keys)]
    first, up = unit[0].matrix, placing.upright(project.plate_settings.axis)[2]
    shape = first[:3, :3].T @ first[:3, :3], up @ first[:3, :3], np.linalg.det(first)
    numbers = (*shape, *(np.linalg.solve(first, placed.matrix) for placed in parts))
    return (
        tuple(np.concatenate([np.ravel(one) for one in numbers]).round(5).tolist()),
        *(
            (placed.source, tuple(part.own_settings.items()), marks, round(part.sink, 5))
            for placed in parts
            for part in [placed.part]
            for marks in [(part.holes, part.cures, part.tips, part.free_faces)]
        ),
    )


def _require_room(project: SavedProject, by_lack: dict[int, list[Part]]) -> None:
    lacks = {part.key: lack for lack, parts in by_lack.items() for part in parts}
    counts = [1 + lacks.get(part.key if part.owner is None else part.owner, 0) for part in project.parts]
    toolkit.require_within(sum(counts), MAX_OBJECTS, "parts")
    triangles = (project.with_file(part).source.triangles for part in project.parts)
    toolkit.require_within(sum(map(int.__mul__, triangles, counts)), toolkit.MAX_TRIANGLES, "triangles")

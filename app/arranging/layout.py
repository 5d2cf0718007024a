"""Lays the models side by side: on the printer's screen if there is one, and level on the bed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from app.plate import placing
from app.plate.part import Part
from app.plate.placing import GAP_MM, Array
from app.plate.project import Remark, SavedProject
from app.plate.selection import NewKey, Selection, Unit, handed_out, middle_of
from app.progress import step_of
from app.wording import counted
from gpu_pipeline import CancelToken, Progress

ARRANGED = "arranged"
"""The kind of the remark that not all models had room."""
_RAFT_REACH_MM = 3.0
"""About how far a raft reaches beyond its part."""


def shown_keys(project: SavedProject) -> set[int]:
    """The keys of the bodies that are shown, and of the hidden ones in their groups."""
    groups = {part.group for part in project.bodies} - {None}
    return {
        part.key for part in project.listed if not part.negative and (part.visible or part.group in groups)
    }


def arranged(
    project: SavedProject,
    *,
    new_key: NewKey | None = None,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> SavedProject:
    """Models that have no room on the screen lie beside it, and a remark says so."""
    if not project.bodies:
        return project
    new_key = new_key or project.key_counter()
    each = Selection(_without_strays(project), shown_keys(project), new_key, keeps_touching=False)
    units, axis, printer = list(map(each.resting, each.units)), each.axis, project.printer
    remarks = tuple(one for one in project.remarks if one.kind != ARRANGED)
    if printer is None:
        shifts = placing.side_by_side([_room_of(project, unit) for unit in units])
        moved = (each.shifted_unit(unit, shift) for unit, shift in zip(units, shifts, strict=True))
        return replace(each.with_units(moved).with_screen(None), remarks=remarks)

    from app.arranging.screen_packing import pack  # Slow to import.

    screen, size = project.with_fixed_screen().screen or (0.0, 0.0), project.room[:2]
    growths = [_growth(project, unit) for unit in units]
    closed = {
        part.key
        for part in project.listed
        if part.own_settings.get("close_holes", project.plate_settings.close_holes)
    }
    packed = partial(pack, units, closed=closed, axis=axis, screen=size, cancel=cancel or CancelToken())
    rafts = [_RAFT_REACH_MM * any(project.lift_of(one.part) for one in unit) for unit in units]
    spots = packed(np.add(growths, rafts).tolist(), progress=step_of(progress, 0, 1 + any(rafts)))
    # Rafts can join, and end at the screen's edge. That is better than a model with no room.
    is_crowded = any(rafts) and len(spots) < len(units)
    if is_crowded and len(tight := packed(growths, progress=step_of(progress, 1, 2))) > len(spots):
        spots, rafts = tight, [0.0] * len(units)
    laid = []
    for number, (degrees, corner) in spots.items():
        unit = units[number]
        if degrees:
            unit = each.turned_unit(unit, placing.spin(degrees), middle_of(unit, axis))
        shift = screen + corner + rafts[number] - _room_of(project, unit)[0, :2]
        laid.append(each.shifted_unit(unit, np.append(shift, 0)))
    if rest := [unit for number, unit in enumerate(units) if number not in spots]:
        boxes = [_room_of(project, unit) for unit in rest]
        beside = (
            screen + size / [2, -2] + [2 * GAP_MM, 0] - boxes[0][0, :2]
            if laid
            else screen - boxes[0].mean(0)[:2]
        )
        shifts = placing.side_by_side(boxes)
        laid += (
            each.shifted_unit(unit, one + np.append(beside, 0))
            for unit, one in zip(rest, shifts, strict=True)
        )
        remarks += (Remark(ARRANGED, Path(), _about_rest(rest, len(units), printer.label)),)
    return replace(each.with_units(laid).with_screen(screen), remarks=remarks)


def needs_arranging(project: SavedProject) -> bool:
    """Whether the models reach beyond the printer's screen, and other places for them might mend that."""
    if not (project.printer and project.bodies and (project.screen or project.bodies[1:])):
        return False
    axis = project.plate_settings.axis
    box = placing.box_around(map(project.with_file, project.bodies), axis)[:, :2]
    reach = np.abs(box - (project.screen or box.mean(axis=0))).max(axis=0) + max(
        project.plate_settings.offset, 0
    )
    return bool((2 * reach > project.room[:2] + placing.TOUCHING_MM).any())


def beside_screen(project: SavedProject) -> list[Part]:
    """The shown bodies that reach beyond a screen that the plate was placed on."""
    if not (project.printer and project.screen):
        return []
    axis, half = project.plate_settings.axis, project.room[:2] / 2 + placing.TOUCHING_MM
    return [
        part
        for part in project.bodies
        if (np.abs(placing.box_of(project.with_file(part), axis)[:, :2] - project.screen) > half).any()
    ]


def free_shift(project: SavedProject, box: Array) -> Array:
    """How far to slide a new part with this upright box: to a free place on the screen, or else past all."""
    axis = project.plate_settings.axis
    # A negative of the plate would cut the copy.
    others = [part for part in project.listed if part.owner is None and part.visible]
    boxes = np.array([placing.box_of(project.with_file(part), axis) for part in others] or [box])[..., :2]
    own, around = box[:, :2], np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
    gap = GAP_MM + 2 * (max(project.plate_settings.offset, 0) + project.plate_settings.closing)
    gap += 2 * _RAFT_REACH_MM * any(map(project.lift_of, project.bodies))
    past_all = np.array([np.ceil(around[1, 0] + gap - own[0, 0]), 0, 0])
    if project.printer is None:
        return past_all
    # Each place lies a gap from one side of another part, and in line with that part's lower corner.
    level, after = boxes[:, 0] - own[0], np.ceil(boxes[:, 1] + gap - own[0])
    before = np.floor(boxes[:, 0] - gap - own[1])
    shifts = np.concatenate([np.where(along, side, level) for side in (after, before) for along in np.eye(2)])
    places, size = own + shifts[:, None], project.room[:2]
    if project.screen:
        fits = (np.abs(places - project.screen) <= size / 2).all(axis=(1, 2))
    else:
        fits = (np.maximum(places[:, 1], around[1]) - np.minimum(places[:, 0], around[0]) <= size).all(axis=1)
    for number in sorted(np.flatnonzero(fits), key=lambda number: round(np.hypot(*shifts[number]), 6)):
        if placing.gaps_between(places[[number]], boxes).min() >= gap - GAP_MM / 2:
            return np.append(shifts[number], 0)
    return past_all


def _without_strays(project: SavedProject) -> SavedProject:
    """A negative that cuts nothing goes to the nearest body, or a model might be laid in its way."""
    axis = project.plate_settings.axis
    for part in (part for part in project.listed if part.negative and part.owner is None):
        if not project.bodies_met_by(part):
            boxes = np.array(
                [placing.box_of(project.with_file(one), axis) for one in (part, *project.bodies)]
            )
            nearest = project.bodies[placing.gaps_between(boxes[:1], boxes[1:]).argmin()]
            project = handed_out(project, part, [nearest.key], project.key_counter())
    return project


def _growth(project: SavedProject, unit: Unit) -> float:
    """How far an offset takes the layers beyond the mesh, and how far from there closing fuses others."""
    plate = project.plate_settings
    return max(0.0, *(one.part.own_settings.get("offset", plate.offset) for one in unit)) + plate.closing


def _room_of(project: SavedProject, unit: Unit) -> Array:
    box = placing.box_around(unit, project.plate_settings.axis)
    return box + np.outer([-1, 1], [1, 1, 0]) * _growth(project, unit)


def _about_rest(rest: Sequence[Unit], count: int, printer: str) -> str:
    if count == 1:
        return f"{rest[0][0].part.name} has no room on the screen of the {printer}, however it is spun."
    what = f"{len(rest)} of the {counted(count, 'model')}" if rest[1:] else rest[0][0].part.name
    verbs = ("have", "lie") if rest[1:] else ("has", "lies")
    beside = f", and {verbs[1]} beside it" if len(rest) < count else ""
    return f"{what} {verbs[0]} no room on the screen of the {printer}{beside}."

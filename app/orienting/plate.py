"""Turns every model of a plate to its best orientation, puts it on the bed, and keeps the models apart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from app.orienting.search import best_orientations
from app.orienting.trials import Orientation, trial_settings
from app.plate import placing
from app.plate.assembling import Assembler
from app.plate.free_faces import faces_kept_free
from app.plate.part import Part, Placed
from app.plate.placing import Array, side_by_side
from app.plate.project import SavedProject
from app.progress import step_of
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Progress, Settings, Slicer, toolkit

MOVED_APART = "The models would have overlapped in their new orientations, so they were laid side by side."
# Slicers place objects in single precision, so those on one bed differ by about this much.
_ROUND_OFF_MM = 0.001

Group = tuple[Placed, ...]
"""Parts that turn as one: a body first, its group, their negatives, and any other body that those cut."""


@dataclass(frozen=True, eq=False)
class Move:
    group: Group
    """The parts in their new places."""
    orientation: Orientation
    drop: float
    is_moved_aside: bool = False

    @property
    def is_still(self) -> bool:
        return self.orientation.is_present and not self.drop


def groups_of(plate: Sequence[Placed]) -> list[Group]:
    """A negative goes with its owner, or else with each body that it meets, or else with the nearest."""
    plate = [placed.unlifted for placed in plate]
    bodies, negatives = _bodies(plate), [placed for placed in plate if placed.part.negative]
    if not bodies:
        return []
    firsts: dict[int, int] = {}
    links = [
        (number, firsts.setdefault(body.part.group, number))
        for number, body in enumerate(bodies)
        if body.part.group is not None
    ]
    if negatives:
        links += [(cut, len(bodies) + cutter) for cut, cutter in np.argwhere(_is_cut(bodies, negatives))]
    parts, (one, other) = [*bodies, *negatives], np.array(links, int).reshape(-1, 2).T
    roots = toolkit.components(len(parts), one, other, CancelToken())
    return [tuple(parts[number] for number in np.flatnonzero(roots == root)) for root in np.unique(roots)]


def with_hidden(project: SavedProject, moved: Iterable[Placed]) -> list[Part]:
    """The moved parts, and the hidden ones of their groups, which go along."""
    old, new = {part.key: part for part in project.parts}, list(moved)
    leaders = {placed.part.group: placed for placed in new if placed.part.group is not None}
    hidden = (
        placing.carried(project.with_file(part), project.with_file(old[leader.part.key]), leader)
        for part in project.listed
        if not part.visible and part.group is not None and (leader := leaders.get(part.group))
    )
    return [*(placed.part for placed in new), *hidden]


def _is_cut(bodies: Sequence[Placed], negatives: Sequence[Placed]) -> NDArray[np.bool_]:
    gaps = placing.gaps_between(
        *(np.array([placing.box_of(one, "z") for one in some]) for some in (bodies, negatives))
    )
    is_cut: NDArray[np.bool_] = (gaps < 0) | (np.arange(len(bodies))[:, None] == gaps.argmin(axis=0))
    for number, negative in enumerate(negatives):
        if negative.part.owner is not None:
            is_cut[:, number] = [body.part.key == negative.part.owner for body in bodies]
    return is_cut


def best_moves(
    slicer: Slicer, project: SavedProject, progress: Progress | None, cancel: CancelToken
) -> list[Move]:
    """A move for each group, which leaves it on the bed."""
    axis, groups, chosen = project.plate_settings.axis, groups_of(project.placed), []
    for number, group in enumerate(groups):
        report, settings = step_of(progress, number, len(groups)), settings_for(project, group[0].part)
        try:
            ranked = best_orientations(
                slicer, solid_of(group, settings, cancel), with_free_faces(settings, group), report, cancel
            )
        except InputError as error:
            raise InputError(f"{group[0].part.name}: {error}") from error
        lift = project.lift_of(group[0].part)
        fitting = (
            one for one in ranked if not project.printer or _fits(group, one, axis, project.room, lift)
        )
        best = next(fitting, ranked[0])
        present = next((one for one in ranked if one.is_present), None)
        chosen.append((group, best, _lowest_material(group, present, axis)))
    bed, moves = project.bed_height, []
    for group, best, foot in chosen:
        move = Move(group, best, foot - bed if foot - bed > _ROUND_OFF_MM else 0.0)
        moves.append(move if move.is_still else replace(move, group=laid(group, best.turn, best, bed, axis)))
    return _kept_apart(moves, axis)


def settings_for(project: SavedProject, part: Part) -> Settings:
    """The settings that bear on the figures of this part's orientations."""
    settings = replace(project.settings, **part.own_settings)
    return trial_settings(settings if project.printer else replace(settings, supports="none"))


def with_free_faces(settings: Settings, group: Group) -> Settings:
    return replace(settings, keep_free=[mesh for body in _bodies(group) for mesh in faces_kept_free(body)])


def laid(group: Group, turn: Array, orientation: Orientation, bed: float, axis: str) -> Group:
    """Turned about its first body, and with its material on the bed. `turn` gives it the orientation.

    Where a negative takes away a body's lowest part, the body is sunk by that much.
    """
    turned = _turned(group, turn, axis)
    rise = (0, 0, bed - _lowest_material(turned, orientation, axis))
    moved = (placing.moved(placed, rise, axis) for placed in turned)
    return tuple(one if one.part.negative else placing.sunk_as_it_lies(one, bed, axis) for one in moved)


def solid_of(group: Group, settings: Settings, cancel: CancelToken) -> Mesh | Assembly:
    """The group as one solid, placed on the plate and mended as for a slice."""
    return Assembler().assemble(group, settings.fill, cancel, examine=True).solid


def cautions(moves: Sequence[Move]) -> list[str]:
    return [MOVED_APART] * any(move.is_moved_aside for move in moves)


def _bodies(parts: Sequence[Placed]) -> list[Placed]:
    return [placed for placed in parts if not placed.part.negative]


def _lowest_material(group: Group, orientation: Orientation | None, axis: str) -> float:
    """The group already lies in `orientation`, whose height leaves out what a negative cuts off below."""
    low, high = placing.box_around(_bodies(group), axis)[:, 2].tolist()
    cut_off = high - low - orientation.height if orientation else 0.0
    return float(low + cut_off if cut_off > _ROUND_OFF_MM else low)


def _turned(group: Group, turn: Array, axis: str) -> Group:
    ways = [placing.middle_of(placed, axis) - placing.middle_of(group[0], axis) for placed in group]
    return tuple(
        placing.moved(placing.turned(placed, turn, axis), turn @ way - way, axis)
        for placed, way in zip(group, ways, strict=True)
    )


def _fits(group: Group, orientation: Orientation, axis: str, room: Array, lift: float) -> bool:
    width, depth, _ = np.ptp(
        placing.box_around(_bodies(_turned(group, orientation.turn, axis)), axis), axis=0
    )
    return bool(np.less_equal((width, depth, orientation.height + lift), room).all())


def _kept_apart(moves: list[Move], axis: str) -> list[Move]:
    # With its negatives, which must not come to cut another model.
    boxes = np.array([placing.box_around(move.group, axis) for move in moves])

    def meets_another(box: Array) -> bool:
        shared = np.minimum(boxes[:, 1], box[1]) - np.maximum(boxes[:, 0], box[0])
        return bool(np.count_nonzero((shared >= 0).all(axis=1)) > 1)

    # Models that stay as they are may be meant to overlap. One that turns or drops no longer fits.
    if not any(meets_another(box) for box, move in zip(boxes, moves, strict=True) if not move.is_still):
        return moves
    shifts = side_by_side(list(boxes))
    return [
        replace(move, group=tuple(placing.moved(one, shift, axis) for one in move.group), is_moved_aside=True)
        for move, shift in zip(moves, shifts, strict=True)
    ]

"""Turns every model of a plate to its best orientation, puts it on the bed, and keeps the models apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.orienting import Orientation, best_orientations
from app.plate import placing
from app.plate.assembling import Assembler
from app.plate.part import Placed
from app.plate.placing import Array, side_by_side
from app.printers import Printer
from app.progress import step_of
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Progress, Settings, Slicer, toolkit

MOVED_APART = "The models would have overlapped in their new orientations, so they were laid side by side."
# Slicers place objects in single precision, so those on one bed differ by about this much.
_ROUND_OFF_MM = 0.001

Group = tuple[Placed, ...]
"""Parts that turn as one: a body first, its negatives, and any other body that those cut."""


@dataclass(frozen=True, eq=False)
class Move:
    group: Group
    """As it is afterwards."""
    orientation: Orientation
    drop: float
    is_moved_aside: bool = False

    @property
    def is_still(self) -> bool:
        return self.orientation.is_present and not self.drop


def groups_of(plate: Sequence[Placed]) -> list[Group]:
    """A negative belongs to each body whose box it meets, or else to the nearest."""
    bodies, negatives = _bodies(plate), [placed for placed in plate if placed.part.negative]
    if not (bodies and negatives):
        return [(body,) for body in bodies]
    own, cutting = (np.array([placing.box_of(one, "z") for one in some]) for some in (bodies, negatives))
    gaps = np.maximum(own[:, None, 0] - cutting[:, 1], cutting[:, 0] - own[:, None, 1]).max(axis=2)
    cut, cutters = np.nonzero((gaps < 0) | (np.arange(len(bodies))[:, None] == gaps.argmin(axis=0)))
    parts = [*bodies, *negatives]
    roots = toolkit.components(len(parts), cut, len(bodies) + cutters, CancelToken())
    return [tuple(parts[number] for number in np.flatnonzero(roots == root)) for root in np.unique(roots)]


def best_moves(
    slicer: Slicer,
    plate: Sequence[Placed],
    settings: Settings,
    printer: Printer | None,
    progress: Progress | None,
    cancel: CancelToken,
) -> list[Move]:
    """One for each group. The bed is the lowest material of them all."""
    axis, groups, chosen = settings.axis, groups_of(plate), []
    for number, group in enumerate(groups):
        report = step_of(progress or (lambda _: None), number, len(groups))
        try:
            ranked = best_orientations(slicer, solid_of(group, settings, cancel), settings, report, cancel)
        except InputError as error:
            raise InputError(f"{group[0].part.name}: {error}") from error
        best = next((one for one in ranked if not printer or _fits(group, one, axis, printer)), ranked[0])
        present = next((one for one in ranked if one.is_present), None)
        chosen.append((group, best, _lowest_material(group, present, axis)))
    bed, moves = min((foot for *_, foot in chosen), default=0.0), []
    for group, best, foot in chosen:
        move = Move(group, best, foot - bed if foot - bed > _ROUND_OFF_MM else 0.0)
        moves.append(move if move.is_still else replace(move, group=laid(group, best.turn, best, bed, axis)))
    return _kept_apart(moves, axis)


def laid(group: Group, turn: Array, orientation: Orientation | None, bed: float, axis: str) -> Group:
    """Turned about its first body, and resting on the bed. The orientation is the one that this gives."""
    turned = _turned(group, turn, axis)
    rise = (0, 0, bed - _lowest_material(turned, orientation, axis))
    return tuple(placing.moved(placed, rise, axis) for placed in turned)


def solid_of(group: Group, settings: Settings, cancel: CancelToken) -> Mesh | Assembly:
    """On the plate, and mended as for a slice."""
    assembler = Assembler()
    assembler.suspect(group)
    return assembler.assemble(group, settings.fill, cancel).solid


def cautions(moves: Sequence[Move]) -> list[str]:
    return [MOVED_APART] * any(move.is_moved_aside for move in moves)


def _bodies(parts: Sequence[Placed]) -> list[Placed]:
    return [placed for placed in parts if not placed.part.negative]


def _box_around(parts: Sequence[Placed], axis: str) -> Array:
    boxes = np.array([placing.box_of(placed, axis) for placed in parts])
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])


def _lowest_material(group: Group, orientation: Orientation | None, axis: str) -> float:
    """It lies in the orientation, whose height leaves out what a negative cuts off below."""
    low, high = _box_around(_bodies(group), axis)[:, 2].tolist()
    cut_off = high - low - orientation.height if orientation else 0.0
    return float(low + cut_off if cut_off > _ROUND_OFF_MM else low)


def _turned(group: Group, turn: Array, axis: str) -> Group:
    ways = [placing.middle_of(placed, axis) - placing.middle_of(group[0], axis) for placed in group]
    return tuple(
        placing.moved(placing.turned(placed, turn, axis), turn @ way - way, axis)
        for placed, way in zip(group, ways, strict=True)
    )


def _fits(group: Group, orientation: Orientation, axis: str, printer: Printer) -> bool:
    width, depth, _ = np.ptp(_box_around(_bodies(_turned(group, orientation.turn, axis)), axis), axis=0)
    return bool(np.less_equal((width, depth, orientation.height), printer.size).all())


def _kept_apart(moves: list[Move], axis: str) -> list[Move]:
    # With its negatives, which must not come to cut another model.
    boxes = np.array([_box_around(move.group, axis) for move in moves])

    def meets_another(box: Array) -> bool:
        shared = np.minimum(boxes[:, 1], box[1]) - np.maximum(boxes[:, 0], box[0])
        return bool(np.count_nonzero((shared >= 0).all(axis=1)) > 1)

    # Models that stay as they are may be meant to overlap. One that turns or drops no longer fits.
    if not any(meets_another(box) for box, move in zip(boxes, moves, strict=True) if not move.is_still):
        return moves
    # All are on the bed already, however far their negatives reach below it.
    shifts = [shift * (1, 1, 0) for shift in side_by_side(dict(enumerate(boxes)), "z").values()]
    return [
        replace(move, group=tuple(placing.moved(one, shift, axis) for one in move.group), is_moved_aside=True)
        for move, shift in zip(moves, shifts, strict=True)
    ]

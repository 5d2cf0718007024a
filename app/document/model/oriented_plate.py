"""Turns every model of a plate to its best orientation, puts it on the bed, and keeps the models apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.document.model import placing
from app.document.model.arranging import side_by_side
from app.document.model.placing import Array
from app.document.model.plate import Assembler, Placed
from app.document.model.project import Project
from app.orienting import Orientation, best_orientations
from app.printers import Printer
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Progress, Settings, Slicer

MOVED_APART = "The models would have overlapped in their new orientations, so they were laid side by side."
NEGATIVES_STAY = "Negative models do not turn with the model that they cut."
# Slicers place objects in single precision, so those on one bed differ by about this much.
_ROUND_OFF_MM = 0.001


@dataclass(frozen=True, eq=False)
class Move:
    placed: Placed
    """As it is afterwards."""
    orientation: Orientation
    drop: float
    is_moved_aside: bool = False

    @property
    def is_still(self) -> bool:
        return self.orientation.is_present and not self.drop


def best_moves(
    slicer: Slicer,
    bodies: Sequence[Placed],
    settings: Settings,
    printer: Printer | None,
    progress: Progress | None,
    cancel: CancelToken,
) -> list[Move]:
    """One for each body. The bed is the lowest point of them all."""
    axis, bed, moves = settings.axis, placing.bed_of(bodies, settings.axis), []
    for number, placed in enumerate(bodies):

        def report(fraction: float, done: int = number) -> None:
            if progress:
                progress((done + fraction) / len(bodies))

        try:
            ranked = best_orientations(slicer, solid_of(placed, settings, cancel), settings, report, cancel)
        except InputError as error:
            raise InputError(f"{placed.part.name}: {error}") from error
        best = next((one for one in ranked if not printer or _fits(placed, one, axis, printer)), ranked[0])
        drop = placing.foot_of(placed, axis) - bed
        move = Move(placed, best, drop if drop > _ROUND_OFF_MM else 0.0)
        if not move.is_still:
            move = replace(move, placed=placing.resting(placing.turned(placed, best.turn, axis), bed, axis))
        moves.append(move)
    return _kept_apart(moves, axis)


def solid_of(placed: Placed, settings: Settings, cancel: CancelToken) -> Mesh | Assembly:
    """On the plate, and mended as for a slice."""
    assembler = Assembler()
    assembler.suspect((placed,))
    return assembler.assemble((placed,), settings.fill, cancel).solid


def cautions(moves: Sequence[Move], project: Project) -> list[str]:
    leaves_negatives = any(part.negative for part in project.shown) and not all(
        move.is_still for move in moves
    )
    return [MOVED_APART] * any(move.is_moved_aside for move in moves) + [NEGATIVES_STAY] * leaves_negatives


def _fits(placed: Placed, orientation: Orientation, axis: str, printer: Printer) -> bool:
    box = placing.box_of(placing.turned(placed, orientation.turn, axis), axis)
    return bool((np.ptp(box, axis=0) <= printer.size).all())


def _kept_apart(moves: list[Move], axis: str) -> list[Move]:
    boxes = np.array([placing.box_of(move.placed, axis) for move in moves])

    def meets_another(box: Array) -> bool:
        shared = np.minimum(boxes[:, 1], box[1]) - np.maximum(boxes[:, 0], box[0])
        return bool(np.count_nonzero((shared >= 0).all(axis=1)) > 1)

    # Models that stay as they are may be meant to overlap. One that turns or drops no longer fits.
    if not any(meets_another(box) for box, move in zip(boxes, moves, strict=True) if not move.is_still):
        return moves
    shifts = side_by_side(dict(enumerate(boxes)), "z")
    return [
        replace(move, placed=placing.moved(move.placed, shifts[number], axis), is_moved_aside=True)
        for number, move in enumerate(moves)
    ]

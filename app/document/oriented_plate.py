"""Turns every model of a plate to its best orientation, puts it on the bed, and keeps the models apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.document import placing
from app.document.arranging import side_by_side
from app.document.placing import Array
from app.document.plate import Assembler, Placed
from app.document.project import Part
from app.orienting import Orientation, best_orientations
from app.orienting.turns import affine
from app.readers.project import bounds_of
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Progress, Settings, Slicer, support

MOVED_APART = "The models would have overlapped in their new orientations, so they were laid side by side."
NEGATIVES_STAY = "Negative models do not turn with the model that they cut."
# Slicers place objects in single precision, so those on one bed differ by about this much.
_ROUND_OFF_MM = 0.001


@dataclass(frozen=True, eq=False)
class Move:
    orientation: Orientation
    matrix: Array
    """4×4, in the solid's coordinates: the turn, the drop to the bed, and any move aside."""
    drop: float
    """In millimetres."""
    is_moved_aside: bool = False


def best_moves(
    slicer: Slicer,
    solids: Sequence[Mesh | Assembly],
    names: Sequence[str],
    settings: Settings,
    progress: Progress | None,
    cancel: CancelToken,
) -> list[Move]:
    """One for each solid. They share the coordinates that `settings` describes; the lowest is on the bed."""
    axis, mm = settings.axis, settings.scale * support.MM_PER_UNIT[settings.units]
    feet = np.array([placing.upright_box(bounds_of(solid), axis)[0, 2] for solid in solids]) * mm
    moves = []
    for number, (solid, name, drop) in enumerate(zip(solids, names, feet - feet.min(), strict=True)):

        def report(fraction: float, done: int = number) -> None:
            if progress:
                progress((done + fraction) / len(solids))

        try:
            best = best_orientations(slicer, solid, settings, report, cancel)[0]
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        drop = 0.0 if best.is_present and drop < _ROUND_OFF_MM else float(drop)
        moves.append(Move(best, _shifted(best.matrix, -drop / mm * placing.upright(axis)[2]), drop))
    if len(solids) == 1:
        return moves
    boxes = np.array(
        [bounds_of(solid.transformed(move.matrix)) for solid, move in zip(solids, moves, strict=True)]
    )
    if not _may_collide(boxes * mm, moves):
        return moves
    shifts = side_by_side(dict(enumerate(boxes * mm)), axis).values()
    return [
        replace(move, matrix=_shifted(move.matrix, shift / mm), is_moved_aside=True)
        for move, shift in zip(moves, shifts, strict=True)
    ]


def oriented_parts(
    slicer: Slicer,
    bodies: Sequence[Placed],
    settings: Settings,
    progress: Progress | None,
    cancel: CancelToken,
) -> dict[Part, Move]:
    """The same for the parts of a project, each of which is given as it is after its move."""
    solids = [solid_of(placed, settings, cancel) for placed in bodies]
    moves = best_moves(slicer, solids, [placed.part.name for placed in bodies], settings, progress, cancel)
    return {_after(move, placed, settings.axis): move for placed, move in zip(bodies, moves, strict=True)}


def solid_of(placed: Placed, settings: Settings, cancel: CancelToken) -> Mesh | Assembly:
    """On the plate, and mended as for a slice."""
    assembler = Assembler()
    assembler.suspect((placed,))
    return assembler.assemble((placed,), settings.fill, cancel).solid


def _after(move: Move, placed: Placed, axis: str) -> Part:
    if np.array_equal(move.matrix, np.eye(4)):
        return placed.part
    turned = placing.turned(placed, move.orientation.turn, axis)
    return placing.moved(turned, (move.matrix @ placed.matrix - turned.matrix)[:3, 3], "z").part


def _shifted(matrix: Array, shift: Array) -> Array:
    return affine(np.eye(3), shift) @ matrix


def _may_collide(boxes: Array, moves: Sequence[Move]) -> bool:
    """Models that stay as they are may be meant to overlap. One that turns or drops no longer fits."""
    for box, move in zip(boxes, moves, strict=True):
        if move.drop or not move.orientation.is_present:
            shared = np.minimum(boxes[:, 1], box[1]) - np.maximum(boxes[:, 0], box[0])
            # Its own box is one.
            if np.count_nonzero((shared >= 0).all(axis=1)) > 1:
                return True
    return False

"""`layerscope slice --orient`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from app.cli.loading import Loaded
from app.cli.summary import Row
from app.cli.terminal import progress_bar
from app.document import placing
from app.document.oriented_plate import MOVED_APART, Move, best_moves
from app.orienting.turns import affine
from app.orienting.wording import figures_sentence
from app.readers import Model
from app.readers.input_file import is_3mf
from app.readers.project import ModelObject, joined
from gpu_pipeline import CancelToken, Settings, Slicer, support

_MOST_NAMED = 12


def oriented(
    slicer: Slicer, read: Loaded, settings: Settings, *, fill_holes: bool, repair: bool
) -> tuple[Loaded, list[Row]]:
    """With each model, and each object of a project, in its best orientation; and rows for the summary."""
    mended = read.mended(fill_holes=fill_holes, turn_shells=repair and settings.fill == "nonzero")
    solids, names, sizes = [], [], []
    for model in mended.models:
        given = 1 if model.declares_units else support.MM_PER_UNIT[read.given_units]
        size = affine(np.eye(3) * given)
        for one in _objects(model):
            solids.append(one.solid.transformed(size))
            names.append(one.name)
            sizes.append(given)
    with progress_bar("Orienting") as progress:
        moves = best_moves(slicer, solids, names, replace(settings, units="mm"), progress, CancelToken())
    # Each model stays in its own unit.
    matrices = iter(
        affine(move.matrix[:3, :3], move.matrix[:3, 3] / mm) for move, mm in zip(moves, sizes, strict=True)
    )
    models = tuple(_moved(model, matrices) for model in read.models)
    notes = (*read.notes, *[MOVED_APART] * any(move.is_moved_aside for move in moves))
    return replace(read, models=models, notes=notes), orientation_rows(names, moves)


def orientation_rows(names: Sequence[str], moves: Sequence[Move]) -> list[Row]:
    lines = []
    for name, move in list(zip(names, moves, strict=True))[:_MOST_NAMED]:
        best = move.orientation
        angles = zip(placing.angles_of(move.matrix[:3, :3]), "XYZ", strict=True)
        turns = ", ".join(f"{angle:.4g}° about {axis}" for angle, axis in angles if abs(angle) > 1e-4)
        done = "not turned" if best.is_present else f"turned {turns}"
        drop = f", and dropped {move.drop:,.4g} mm to the bed" if move.drop >= 0.005 else ""
        doubt = ", of which some were open" if best.in_doubt else ""
        lines += [
            f"{name}: {done}{drop}",
            f"  {figures_sentence(best)} (in layers of {best.layer_height:g} mm{doubt})",
        ]
    if rest := moves[_MOST_NAMED:]:
        lines.append(
            f"and {len(rest):,} more, {sum(not move.orientation.is_present for move in rest):,} turned"
        )
    return [("" if number else "Oriented", line) for number, line in enumerate(lines)]


def _objects(model: Model) -> Sequence[ModelObject]:
    return model.objects or [ModelObject(model.path.name, model.solid)]


def _moved(model: Model, matrices: Iterator[placing.Array]) -> Model:
    objects = tuple(replace(one, solid=one.solid.transformed(next(matrices))) for one in _objects(model))
    if not model.objects:
        return replace(model, solid=objects[0].solid)
    return replace(model, objects=objects, solid=joined(objects, is_3mf=is_3mf(model.path)) or model.solid)

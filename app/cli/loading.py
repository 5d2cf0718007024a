"""From the files and units on the command line to one thing to slice."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.cli.terminal import progress_bar
from app.readers import Model, read_model
from app.readers.layer_heights import LayerHeights
from app.readers.model import may_have_plates
from app.wording import UNIT_NAMES
from gpu_pipeline import Assembly, Mesh, Settings, support


@dataclass(frozen=True)
class Loaded:
    solid: Mesh | Assembly
    units: str
    """Those of `solid`."""
    warnings: tuple[str, ...]
    hints: tuple[str, ...]
    """About models whose size suggests another unit."""
    ms: float


def load(
    paths: Sequence[Path],
    *,
    units: str | None,
    scale: float | None,
    repair: bool,
    plate: int | None,
    unchosen: Settings | None,
) -> Loaded:
    """`units` and `scale` are None unless they were typed. `unchosen` is the settings, if no height was."""
    start, models = time.perf_counter(), []
    for path in paths:
        with progress_bar(f"Reading {path.name}") as progress:
            # Models that are given beside a project go on its plate.
            its_plate = plate if may_have_plates(path) or not any(map(may_have_plates, paths)) else None
            models.append(read_model(path, repair=repair, plate=its_plate, progress=progress))

    warnings, hints = [], []
    for model in models:
        about = f"{model.path.name}: " if len(models) > 1 else ""
        warnings += [about + warning for warning in model.warnings]
        if unchosen and model.layer_heights and (note := _heights_note(model.layer_heights, unchosen)):
            warnings.append(about + note)
        if units and model.declares_units:
            warnings.append(f"{about}The file declares its own unit, so --units {units} was ignored for it.")
        if model.likely_units and units is None and scale is None:
            hints.append(
                f"{about}The model is so small that it may be in {UNIT_NAMES[model.likely_units]}. "
                f"If so, add --units {model.likely_units}."
            )

    units = units or "mm"
    if any(model.declares_units for model in models):
        solids, units = [_in_millimetres(model, units) for model in models], "mm"
    else:
        # The slicer converts as it rounds, which saves a copy of the mesh.
        solids = [model.solid for model in models]
    solid = solids[0] if len(solids) == 1 else Assembly(solids)
    return Loaded(solid, units, tuple(warnings), tuple(hints), 1000 * (time.perf_counter() - start))


def _heights_note(stored: LayerHeights, used: Settings) -> str | None:
    if stored.match(used):
        return stored.described() if stored.varies else None
    first = f" --first-layer-height {stored.first_layer_height:g}" if stored.first_layer_height else ""
    return (
        f"{stored.described()} It was sliced at {used.layer_height:g} mm. "
        f"To use the project's, add --layer-height {stored.layer_height:g}{first}."
    )


def _in_millimetres(model: Model, units: str) -> Mesh | Assembly:
    factor = 1 if model.declares_units else support.MM_PER_UNIT[units]
    return model.solid.transformed(np.diag([factor, factor, factor, 1]))

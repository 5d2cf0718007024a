"""From the files and units on the command line to one thing to slice."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from app.cli.terminal import progress_bar
from app.plate.layer_heights import LayerHeights
from app.readers import Model, read_model
from app.readers.model_file import may_have_plates
from app.wording import UNIT_NAMES
from gpu_pipeline import Assembly, Mesh, Settings, toolkit


@dataclass(frozen=True)
class Loaded:
    models: tuple[Model, ...]
    given_units: str
    notes: tuple[str, ...]
    """About options that were ignored, or that a project suggests."""
    hints: tuple[str, ...]
    """About models whose size suggests another unit."""
    ms: float

    @property
    def units(self) -> str:
        """Those of `solid`. The slicer converts as it rounds, which saves a copy of the mesh."""
        return "mm" if any(model.declares_units for model in self.models) else self.given_units

    @cached_property
    def solid(self) -> Mesh | Assembly:
        solids = [
            model.solid if self.units == self.given_units else _in_millimetres(model, self.given_units)
            for model in self.models
        ]
        return solids[0] if len(solids) == 1 else Assembly(solids)

    @property
    def warnings(self) -> list[str]:
        own = [_about(model, self.models) + warning for model in self.models for warning in model.warnings]
        return [*own, *self.notes, *self.hints]

    def mended(self, *, fill_holes: bool, turn_shells: bool) -> Loaded:
        start = time.perf_counter()
        models = tuple(model.mended(fill_holes=fill_holes, turn_shells=turn_shells) for model in self.models)
        return replace(self, models=models, ms=self.ms + 1000 * (time.perf_counter() - start))


def load(
    paths: Sequence[Path],
    *,
    units: str | None,
    plate: int | None,
    scale: float | None = None,
    repair: bool = True,
    unchosen: Settings | None = None,
) -> Loaded:
    """`units` and `scale` are None unless they were typed. `unchosen` is the settings, if no height was."""
    start, models = time.perf_counter(), []
    for path in paths:
        with progress_bar(f"Reading {path.name}") as progress:
            # Models that are given beside a project go on its plate.
            its_plate = plate if may_have_plates(path) or not any(map(may_have_plates, paths)) else None
            models.append(read_model(path, repair=repair, plate=its_plate, progress=progress))

    notes, hints = remarks_on(models, units=units, scale=scale, unchosen=unchosen)
    return Loaded(tuple(models), units or "mm", notes, hints, 1000 * (time.perf_counter() - start))


def remarks_on(
    models: Sequence[Model], *, units: str | None, scale: float | None, unchosen: Settings | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The notes and the hints of `Loaded`."""
    notes, hints = [], []
    for model in models:
        about = _about(model, models)
        stored = model.layer_heights and model.layer_heights.on_plates({one.plate for one in model.objects})
        if unchosen and stored and (note := _heights_note(stored, unchosen)):
            notes.append(about + note)
        if units and model.declares_units:
            notes.append(f"{about}The file declares its own unit, so --units {units} was ignored for it.")
        if model.likely_units and units is None and scale is None:
            hints.append(
                f"{about}The model is so small that it may be in {UNIT_NAMES[model.likely_units]}. "
                f"If so, add --units {model.likely_units}."
            )
    return tuple(notes), tuple(hints)


def _about(model: Model, models: Sequence[Model]) -> str:
    return f"{model.path.name}: " if len(models) > 1 else ""


def _heights_note(stored: LayerHeights, used: Settings) -> str | None:
    if stored.match(used):
        return stored.described() if stored.is_approximate else None
    return (
        f"{stored.described()} It was sliced at {used.layer_height:g} mm. "
        f"To use the project's, add {stored.flags()}."
    )


def _in_millimetres(model: Model, units: str) -> Mesh | Assembly:
    factor = 1 if model.declares_units else toolkit.MM_PER_UNIT[units]
    return model.solid.transformed(np.diag([factor, factor, factor, 1]))

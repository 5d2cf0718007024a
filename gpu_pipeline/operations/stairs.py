"""Measures the stair steps of a model's layers, and of even ones in their place."""

from dataclasses import replace

import numpy as np

from gpu_pipeline.arrays.envelope import Floats, greatest_within
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.model.stairs import StairComparison, Stairs
from gpu_pipeline.operations.scheduling import schedule_layers
from gpu_pipeline.surface.slopes import Slopes


def compare_stairs(
    boundaries: Floats, slopes: Slopes, settings: Settings, grid: Grid, model_height: float
) -> StairComparison:
    plain = Settings(layer_height=settings.layer_height, first_layer_height=settings.first_layer_height)

    def even(thickness: float) -> Stairs | None:
        try:
            schedule = schedule_layers(replace(plain, layer_height=thickness), grid, model_height)
        except InputError:
            return None
        return _stairs(schedule.boundaries, thickness, slopes, model_height)

    # The first layer is left out where it is given, since it is the same for all.
    adapted = boundaries[1:] if settings.first_layer_height else boundaries
    lean = greatest_within(slopes.sloped, adapted[:1], np.array([model_height]))[0]
    thickness = float(f"{_worst_on_slopes(adapted, slopes) / lean:.3g}") if lean else 0.0
    fine = even(thickness) if 0 < thickness < settings.layer_height else None
    own = _stairs(boundaries, round(float(np.diff(boundaries).max()), 9), slopes, model_height)
    return StairComparison(own, even(settings.layer_height), fine)


def _stairs(boundaries: Floats, layer_height: float, slopes: Slopes, model_height: float) -> Stairs:
    worst = max(_worst_on_slopes(boundaries, slopes), _worst_on_flats(boundaries, slopes, model_height))
    return Stairs(len(boundaries) - 1, layer_height, round(worst, 8))


def _worst_on_slopes(boundaries: Floats, slopes: Slopes) -> float:
    thicknesses = np.diff(boundaries)
    margins = np.minimum(slopes.noise, thicknesses / 4)
    leans = greatest_within(slopes.sloped, boundaries[:-1] + margins, boundaries[1:] - margins)
    return float((thicknesses * leans).max(initial=0))


def _worst_on_flats(boundaries: Floats, slopes: Slopes, model_height: float) -> float:
    flats = slopes.flats[(slopes.flats > 0) & (slopes.flats <= model_height + slopes.noise)]
    nearest = boundaries[np.searchsorted((boundaries[:-1] + boundaries[1:]) / 2, flats)]
    worst = float(np.abs(flats - nearest).max(initial=0))
    return worst if worst > slopes.noise else 0.0

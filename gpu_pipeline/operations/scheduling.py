"""Where the layers are, and how high the stair steps are that they leave."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.envelope import greatest_within
from gpu_pipeline.arrays.ragged import Floats
from gpu_pipeline.geometry.grid import MAX_GRID_STEPS, Grid
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.findings import StairComparison, Stairs
from gpu_pipeline.model.requirements import MAX_LAYERS, require_within
from gpu_pipeline.model.settings import HeightRange, Settings, range_words
from gpu_pipeline.operations.adapting import SAME_MM, AdaptiveLayers
from gpu_pipeline.surface.slopes import Slopes


@dataclass(frozen=True, eq=False)
class Schedule:
    z: NDArray[np.float64]
    boundaries: NDArray[np.float64]
    planes: NDArray[np.int32]
    """The cut heights on the grid."""
    warnings: tuple[str, ...]


def schedule_layers(
    settings: Settings, grid: Grid, model_height: float, adaptive: AdaptiveLayers | None = None
) -> Schedule:
    warnings = list(range_warnings(settings, model_height))
    if settings.heights is None:
        boundaries = _boundaries(settings, model_height, adaptive)
        z = boundaries[:-1] / 2 + boundaries[1:] / 2
        # Layers that were given are all kept, like cut heights.
        count = (
            len(z) if settings.boundaries else int(np.count_nonzero(grid.steps(z) < grid.steps(model_height)))
        )
        if grid.resolution > np.diff(boundaries).min() * (0.5 + 1e-9):
            warnings.append(
                f"The resolution of {grid.resolution:g} mm is too coarse for the layer height: "
                "cuts move to the nearest grid step, and the topmost layers may be lost."
            )
        if count == 0:
            cause = f"the first cut would be at {z[0]:g} mm"
            if z[0] < model_height:
                cause = f"the resolution of {grid.resolution:g} mm cannot tell that from the first cut"
            raise InputError(
                f"The model is too thin to slice: its height is {model_height:g} mm, and {cause}."
            )
        require_within(count, MAX_LAYERS, "layers")
        z, boundaries = z[:count], boundaries[: count + 1]
    else:
        z = np.array(settings.heights)
        boundaries = _boundaries_between(z, model_height)
    planes = np.clip(grid.steps(z), -MAX_GRID_STEPS, MAX_GRID_STEPS).astype(np.int32)
    if settings.bed is not None:
        # A cut that was asked for below the bed is moved below every vertex, so that it is empty.
        planes[planes < 0] = -MAX_GRID_STEPS
    return Schedule(_without_float_noise(z), _without_float_noise(boundaries), planes, tuple(warnings))


def _boundaries(
    settings: Settings, model_height: float, adaptive: AdaptiveLayers | None
) -> NDArray[np.float64]:
    if settings.boundaries:
        return np.array(settings.boundaries)
    if adaptive or settings.height_ranges:
        return np.array(uneven_boundaries(settings, model_height, adaptive))
    return _even_boundaries(settings, model_height)


def _even_boundaries(settings: Settings, model_height: float) -> NDArray[np.float64]:
    """Evenly spaced boundaries, which go on past the model's top."""
    first = settings.first_layer_height or settings.layer_height
    above_first = max(0.0, model_height - first) / settings.layer_height
    if above_first > MAX_LAYERS + 1:
        require_within(above_first + 1, MAX_LAYERS, "layers")
    return np.concatenate([[0], first + settings.layer_height * np.arange(int(above_first) + 2)])


def _boundaries_between(z: NDArray[np.float64], model_height: float) -> NDArray[np.float64]:
    """Halfway between cuts, except that those within the model share just its height among them."""
    between = (z[:-1] + z[1:]) / 2
    between[(z[:-1] < 0) & (z[1:] >= 0)] = 0
    between[(z[:-1] < model_height) & (z[1:] >= model_height)] = model_height
    return np.concatenate([[min(0, z[0])], between, [max(model_height, z[-1])]])


def _without_float_noise(heights: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where(np.abs(heights) < 1e6, np.round(np.clip(heights, -1e6, 1e6), 9), heights)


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


def uneven_boundaries(
    settings: Settings, model_height: float, adaptive: AdaptiveLayers | None
) -> list[float]:
    """Gives each height range its own layers, and the rest the usual ones. The last may pass the top."""
    top = adaptive.tidied(model_height) if adaptive else model_height
    boundaries = [0.0, *filter(None, [settings.first_layer_height])]

    def fill(end: float, thickness: float | None) -> None:
        start = boundaries[-1]
        if adaptive and thickness is None:
            boundaries.extend(adaptive.tops(start, end))
        else:
            must_end = bool(adaptive) or end < top
            boundaries.extend(_even_tops(start, end, thickness or settings.layer_height, must_end))
        require_within(len(boundaries) - 2, MAX_LAYERS, "layers")

    for low, high, thickness in _ranges_in_reach(settings, top):
        # A gap that would be a sliver goes to the range.
        least_gap = adaptive.least if adaptive else min(thickness, settings.layer_height) / 2
        if low - boundaries[-1] >= least_gap - SAME_MM:
            fill(low, None)
        end = top if adaptive and top - high < least_gap - SAME_MM else min(high, top)
        if end > boundaries[-1] + SAME_MM:
            fill(end, thickness)
    if top > boundaries[-1] + SAME_MM:
        fill(top, None)
    # A model too thin for any layer is refused with the height of the first cut.
    return boundaries if boundaries[1:] else [0.0, adaptive.least if adaptive else settings.layer_height]


def range_warnings(settings: Settings, model_height: float) -> Iterator[str]:
    used = set(_ranges_in_reach(settings, model_height))
    if unused := [one for one in settings.height_ranges if one not in used]:
        others = f" Nor have {len(unused) - 1:,} more." if unused[1:] else ""
        where = (
            "within the first layer"
            if unused[0][0] < (settings.first_layer_height or 0)
            else "above the model"
        )
        yield f"The height range {range_words(unused[0])} has no layer, since it lies {where}.{others}"


def _ranges_in_reach(settings: Settings, top: float) -> Iterator[HeightRange]:
    """The height ranges, less those of which the first layer or the top leaves at most a sliver."""
    for low, high, thickness in settings.height_ranges:
        left = min(high, top) - max(low, settings.first_layer_height or 0)
        if left >= min(thickness / 2, high - low) * (1 - 1e-9):
            yield low, high, thickness


def _even_tops(start: float, end: float, thickness: float, must_end: bool) -> list[float]:
    """To end exactly, the last layer is thinner. If it would be under half as thick, the last two share."""
    if (count := (end - start - SAME_MM) / thickness) > MAX_LAYERS + 1:
        require_within(count, MAX_LAYERS, "layers")
    edges = start + thickness * np.arange(max(math.ceil(count), 1) + 1)
    if must_end:
        edges[-1] = end
        if len(edges) > 2 and end - edges[-2] < thickness / 2 - SAME_MM:
            edges[-2] = (edges[-3] + end) / 2
    return edges[1:].tolist()

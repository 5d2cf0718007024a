"""Where the layers are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.geometry.grid import MAX_GRID_STEPS, Grid
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.limits import MAX_LAYERS, require_within
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.operations.adapting import AdaptiveLayers
from gpu_pipeline.operations.height_ranges import range_warnings, uneven_boundaries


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
    """They go on past the model's top."""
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

"""Gives each range of heights its own layers, and what lies between the ranges the usual ones."""

import math
from collections.abc import Iterator

import numpy as np

from gpu_pipeline.model.height_lists import HeightRange, range_words
from gpu_pipeline.model.limits import MAX_LAYERS, require_within
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.operations.adapting import SAME_MM, AdaptiveLayers


def uneven_boundaries(
    settings: Settings, model_height: float, adaptive: AdaptiveLayers | None
) -> list[float]:
    """They may go on past the model's top. The caller drops the layers that are cut above it."""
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
    """Less those of which the first layer or the top leaves nothing, or only a sliver."""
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

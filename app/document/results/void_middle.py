"""Where to mark a trap or a cup, so that the mark is still inside when its wall or the layers change."""

import numpy as np
from numpy.typing import NDArray

from app.problems import ProblemTable
from gpu_pipeline import LayerStack
from viewer.picking import encloses
from viewer.problem_paint import ProblemPaint

_MOST_LAYERS_TRIED = 17


def middle_of(table: ProblemTable, paint: ProblemPaint, row: int) -> NDArray[np.float64]:
    """Above or below its place, which is in its largest layer, and so often on its very floor."""
    place: NDArray[np.float64] = table.places[row]
    flagged, rows = next(region for region in paint.regions if row in region[1])
    tried = np.linspace(table.firsts[row], table.lasts[row], _MOST_LAYERS_TRIED).round().astype(int)
    layers = np.union1d(tried, table.worsts[row])
    inside = [layer for layer in layers.tolist() if _holds(flagged, layer, rows, row, place[:2])]
    return np.append(place[:2], flagged.z[inside[len(inside) // 2]]) if inside else place


def _holds(
    flagged: LayerStack, layer: int, rows: NDArray[np.int64], row: int, point: NDArray[np.float64]
) -> bool:
    """Whether an odd number of that row's rings in the layer enclose the point."""
    first, stop = flagged.layer_offsets[layer : layer + 2]
    offsets, own = flagged.ring_offsets, first + np.flatnonzero(rows[first:stop] == row)
    rings = (flagged.to_mm(flagged.points[offsets[ring] : offsets[ring + 1]]) for ring in own)
    return bool(sum(encloses(ring, tuple(point)) for ring in rings) % 2)

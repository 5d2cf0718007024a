"""Where to mark a trap or a cup, so that the mark is still inside when its wall or the layers change."""

import numpy as np
from numpy.typing import NDArray

from app.problems import ProblemTable
from gpu_pipeline import LayerStack, support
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
    """Whether a ray from the point along +X crosses that row's rings an odd number of times."""
    first, stop = flagged.layer_offsets[layer : layer + 2]
    offsets = flagged.ring_offsets[first : stop + 1]
    starts = flagged.to_mm(flagged.points[offsets[0] : offsets[-1]]) - point
    ends = starts[support.cyclic_next(offsets - offsets[0])]
    rising, turns = ends[:, 1] > 0, starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]
    crosses = ((starts[:, 1] > 0) != rising) & ((turns > 0) == rising)
    return bool(np.count_nonzero(crosses & np.repeat(rows[first:stop] == row, np.diff(offsets))) % 2)

"""Closes the hairline slits that rounding leaves between bodies that share a face.

A screen cannot show such a slit, but a machine that follows outlines would cut the part in two along it.
"""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import CancelToken, Layer, Polygon, support

HAIRLINE_STEPS = 6
# On a coarse grid a hairline may be a slit that was designed.
_WIDEST_SEAM_MM = 0.01
# Closing also blunts sharp notches. A layer whose outline it shortens by less than this stays as it is.
_LEAST_SHORTENING_MM = 0.2
_SCAN_PITCH_MM = 0.1
_MOST_CROSSINGS = 1 << 20


def closed_seams(layer: Layer, cancel: CancelToken) -> list[Polygon] | None:
    """The layer's pieces with their seams closed, or None if it has no seam."""
    resolution = layer.stack.resolution
    hairline = HAIRLINE_STEPS * resolution
    if hairline > _WIDEST_SEAM_MM or not _may_have_seam(layer.rings, hairline):
        return None
    import shapely  # Slow to import.

    if layer.holes:
        layer.stack.find_nesting(cancel)
    shape = shapely.geometry.shape(layer)
    closed = shape.buffer(hairline / 2, join_style="mitre").buffer(-hairline / 2, join_style="mitre")
    if shape.length - closed.length < _LEAST_SHORTENING_MM:
        return None
    closed = shapely.orient_polygons(shapely.set_precision(closed, resolution).simplify(0))
    pieces = []
    for piece in shapely.get_parts(closed):
        outer, *holes = (shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(piece))
        pieces.append(Polygon(outer, tuple(holes), piece.area))
    return pieces


def _may_have_seam(rings: list[NDArray[np.float64]], hairline: float) -> bool:
    """Whether a line of a square mesh meets a narrow gap. This is far quicker than closing."""
    if not rings:
        return False
    # Corners often lie at round numbers, and one on a line would look like a gap of no width.
    starts = np.concatenate(rings) + _SCAN_PITCH_MM / np.pi
    ends = starts[support.cyclic_next(support.offsets_of([len(ring) for ring in rings]))]
    pitch = max(_SCAN_PITCH_MM, np.abs(ends - starts).sum() / _MOST_CROSSINGS)
    # Lines of one of the two directions cross a slit at 45° or more.
    return any(
        _least_gap(starts[:, axes] / pitch, ends[:, axes] / pitch) * pitch <= np.sqrt(2) * hairline
        for axes in ([0, 1], [1, 0])
    )


def _least_gap(starts: NDArray[np.float64], ends: NDArray[np.float64]) -> float:
    """Between two edges, along the lines of whole y."""
    lows, highs = (
        np.ceil(pick(starts[:, 1], ends[:, 1])).astype(np.int64) for pick in (np.minimum, np.maximum)
    )
    lines, edges = support.ranges(lows, highs - lows), np.repeat(np.arange(len(lows)), highs - lows)
    if len(lines) == 0:
        return np.inf
    (x, y), (dx, dy) = starts[edges].T, (ends - starts)[edges].T
    crossings = x + (lines - y) * dx / dy
    # One sort serves all lines, if they are laid end to end. Material and gaps then alternate.
    along = np.sort((lines - lines.min()) * (np.ptp(crossings) + 1) + crossings)
    return float(np.diff(along)[1::2].min(initial=np.inf))

"""Closes the hairline slits that rounding leaves between bodies that share a face.

A screen cannot show such a slit, but a machine that follows outlines would cut the part in two along it.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import CancelToken, Layer, LayerStack, Polygon, toolkit

# On a coarse grid a hairline may be a slit that was designed.
_WIDEST_SEAM_MM = 0.01
# Closing also blunts sharp notches. An outline that it shortens by less than this stays as it is.
_LEAST_SHORTENING_MM = 0.2
_SCAN_PITCH_MM = 0.1
_MOST_CROSSINGS = 1 << 20
# The lines of a scan's layers are laid end to end, so each doubling of the layers costs a bit of precision.
_POINTS_PER_SCAN, _LAYERS_PER_SCAN, _CROSSINGS_PER_SCAN = 1 << 15, 64, 1 << 19

_Points = NDArray[np.float64]
_Numbers = NDArray[np.int64]


def seams_closed_in(stack: LayerStack, layers: range, cancel: CancelToken) -> Iterator[list[Polygon] | None]:
    """`closed_seams` of each layer in turn. Few have a narrow gap, so many are scanned for one at once."""
    offsets = stack.ring_offsets[stack.layer_offsets[layers.start : layers.stop + 1]]
    for run in toolkit.split_by_weight(offsets, _POINTS_PER_SCAN, _LAYERS_PER_SCAN):
        scanned = layers[run.start : run.stop]
        with_gaps = np.searchsorted(stack.layer_offsets, _facing_rings(stack, scanned)[0], "right") - 1
        for index in scanned:
            yield closed_seams(stack[index], cancel) if index in with_gaps else None


def closed_seams(layer: Layer, cancel: CancelToken) -> list[Polygon] | None:
    """The layer's polygons with their seams closed, or None if it has no seam."""
    stack = layer.stack
    if not (facing := _facing_rings(stack, range(layer.index, layer.index + 1))).size:
        return None
    start, stop = stack.layer_offsets[layer.index : layer.index + 2]
    facing, is_outer, rings = facing - start, stack.ring_areas[start:stop] > 0, layer.rings
    outer_of = np.arange(len(rings))
    if layer.holes:
        outer_of = np.where(is_outer, outer_of, stack.find_nesting(cancel).parents[start:stop] - start)

    # Closing is slow, and joins whatever touches. So it gets only the rings along one seam at a time.
    group_of = toolkit.components(len(rings), outer_of[facing[0]], outer_of[facing[1]], cancel)[outer_of]
    is_near = is_outer | np.isin(np.arange(len(rings)), facing)
    groups: dict[int, list[int]] = defaultdict(list)
    for ring in np.flatnonzero(np.isin(group_of, group_of[facing])).tolist():
        groups[group_of[ring]].append(ring)
    closed = {}
    for group, members in groups.items():
        cancel.raise_if_cancelled()
        near: dict[int, list[_Points]] = {ring: [] for ring in members if is_outer[ring]}
        for hole in (ring for ring in members if is_near[ring] and not is_outer[ring]):
            near[outer_of[hole]].append(rings[hole])
        far = [rings[ring] for ring in members if not is_near[ring]]
        if polygons := _closed(
            [(rings[outer], holes) for outer, holes in near.items()], far, stack.resolution
        ):
            closed[group] = polygons
    if not closed:
        return None
    return [
        one
        for outer, polygon in zip(np.flatnonzero(is_outer).tolist(), layer.polygons, strict=True)
        for one in (closed.get(outer, []) if group_of[outer] in closed else [polygon])
    ]


def _closed(
    near: list[tuple[_Points, list[_Points]]], far_holes: list[_Points], resolution: float
) -> list[Polygon]:
    """The closed polygons, or none if there is no seam. `near` are outers with holes that may be slits."""
    import shapely  # Slow to import.

    reach = toolkit.HAIRLINE_STEPS * resolution / 2
    # A ring may touch itself, which shapely does not allow.
    parts = shapely.make_valid(
        [shapely.Polygon(*one) for one in near], method="structure", keep_collapsed=False
    )
    shape = shapely.multipolygons(shapely.get_parts(parts))
    closed = shape.buffer(reach, join_style="mitre").buffer(-reach, join_style="mitre")
    if shape.length - closed.length < _LEAST_SHORTENING_MM:
        return []
    polygons = shapely.get_parts(
        shapely.orient_polygons(shapely.set_precision(closed, resolution).simplify(0))
    )
    hollows = np.array([shapely.Polygon(hole) for hole in far_holes], object)
    owners = np.zeros(len(hollows), int)
    if len(polygons) > 1:
        owners = shapely.STRtree(polygons).nearest(shapely.point_on_surface(hollows))
    made = []
    for number, one in enumerate(polygons):
        outer, *holes = (shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(one))
        own = np.flatnonzero(owners == number)
        area = one.area - shapely.area(hollows[own]).sum()
        made.append(Polygon(outer, (*holes, *(far_holes[hole] for hole in own)), area))
    return made


def _facing_rings(stack: LayerStack, layers: range) -> _Numbers:
    """(2, n): the stack's rings on either side of each narrow gap that a line of a square mesh meets."""
    hairline = toolkit.HAIRLINE_STEPS * stack.resolution
    firsts = stack.layer_offsets[layers.start : layers.stop + 1]
    if hairline > _WIDEST_SEAM_MM or firsts[0] == firsts[-1]:
        return np.empty((2, 0), np.int64)
    offsets = stack.ring_offsets[firsts[0] : firsts[-1] + 1]
    points = np.multiply(stack.points[offsets[0] : offsets[-1]].T, stack.resolution, order="C")
    # Corners often lie at round numbers, and one on a line would look like a gap of no width.
    points += _SCAN_PITCH_MM / np.pi
    offsets = offsets - offsets[0]
    following = toolkit.cyclic_next(offsets)
    length = np.abs(points.take(following, axis=1) - points).sum()
    if length > _CROSSINGS_PER_SCAN * _SCAN_PITCH_MM and (half := len(layers) // 2):
        return np.hstack([_facing_rings(stack, layers[:half]), _facing_rings(stack, layers[half:])])
    pitch = max(_SCAN_PITCH_MM, length / _MOST_CROSSINGS)
    # Lines of one of the two directions cross a slit at 45° or more.
    (x, y), widest = points / pitch, np.sqrt(2) * hairline / pitch
    owners = toolkit.owners_of(offsets[firsts - firsts[0]])
    edges = np.hstack([_facing_edges(*axes, following, owners, widest) for axes in ((x, y), (y, x))])
    return firsts[0] + np.searchsorted(offsets, edges, "right") - 1


def _facing_edges(x: _Points, y: _Points, following: _Numbers, layers: _Numbers, widest: float) -> _Numbers:
    """(2, n): the edges with a gap of at most `widest` between them, along the lines of whole y."""
    rows = np.ceil(y)
    edges = np.flatnonzero(rows != rows[following])
    ends = following[edges]
    x0, y0, start_rows, end_rows = x[edges], y[edges], rows[edges], rows[ends]
    lowest, counts = np.minimum(start_rows, end_rows), np.abs(end_rows - start_rows).astype(np.int64)
    slopes = (x[ends] - x0) / (y[ends] - y0)
    # One sort serves all lines, if they are laid end to end. Material and gaps then alternate.
    width, lines = np.ptp(x) + 1, lowest - rows.min() + layers[edges] * (np.ptp(rows) + 1)
    along = np.repeat(lines * width + x0 + (lowest - y0) * slopes, counts)
    along += toolkit.ranges(np.zeros_like(counts), counts) * np.repeat(width + slopes, counts)
    in_order = np.sort(along)
    gaps = 2 * np.flatnonzero(in_order[2::2] - in_order[1:-1:2] <= widest) + 1
    if len(gaps) == 0:
        return np.empty((2, 0), np.int64)
    return np.repeat(edges, counts)[np.argsort(along)[[gaps, gaps + 1]]]

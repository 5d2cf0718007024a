"""What every result must be like."""

from itertools import pairwise

import numpy as np

from tests.gpu_pipeline.exact import canonical, edges_of, linked


def made_by(engine, stack):
    """The stack, once it is sure that no fallback stood in for the engine."""
    assert (stack.engine, stack.reason) == (engine, None)
    assert {index: fallback.reason for index, fallback in stack.fallbacks.items()} == {}
    return stack


def as_bytes(stack):
    return stack.points.tobytes(), stack.ring_offsets.tobytes(), stack.layer_offsets.tobytes()


def grid_rings(layer):
    """In grid steps from the file's origin."""
    return [np.rint(ring / layer.stack.resolution).astype(np.int64) for ring in layer.rings]


def shapes_of(stack):
    return [canonical(grid_rings(layer)) for layer in stack]


def windings(loops, points):
    """Exact, for integer points on no edge. Coordinates may differ by up to 2^31."""
    starts, ends = _starts_and_ends(loops)
    below, still_below = (side[:, 1] <= points[:, None, 1] for side in (starts, ends))
    side = _cross(ends - starts, points[:, None] - starts)
    return (below & ~still_below & (side > 0)).sum(axis=1) - (~below & still_below & (side < 0)).sum(axis=1)


def distances(loops, points):
    """From each point to the nearest edge."""
    starts, ends = _starts_and_ends(loops)
    along, away = (ends - starts).astype(float), (points[:, None] - starts).astype(float)
    share = ((along * away).sum(axis=2) / np.maximum((along**2).sum(axis=1), 1)).clip(0, 1)
    return np.linalg.norm(away - share[..., None] * along, axis=2).min(axis=1, initial=np.inf)


def assert_regions(stack):
    for layer in stack:
        assert not (fault := fault_of(grid_rings(layer))), f"Layer {layer.index}: {fault}"


def fault_of(rings):
    """Which rule for regions the rings break, if any."""
    if not rings:
        return None
    for ring in rings:
        along = np.roll(ring, -1, axis=0) - ring
        if not along.any(axis=1).all():
            return "an edge has no length"
        if not _cross(along, np.roll(along, 1, axis=0)).all():
            return "a point is no corner"
    starts, ends = _starts_and_ends(rings)
    along = (ends - starts)[:, None]
    start_sides, end_sides = (np.sign(_cross(along, side - starts[:, None])) for side in (starts, ends))
    straddles = start_sides * end_sides < 0
    if (straddles & straddles.T).any():
        return "edges cross"

    progress = (along * (starts - starts[:, None])).sum(axis=2)
    touches = (start_sides == 0) & (progress > 0) & (progress < (along**2).sum(axis=2))
    edges = []
    for (start, end), touching, reached in zip(edges_of(rings), touches, progress, strict=True):
        stops = starts[touching][np.argsort(reached[touching])].tolist() if touching.any() else []
        edges += pairwise([start, *dict.fromkeys(map(tuple, stops)), end])
    if len({frozenset(edge) for edge in edges}) < len(edges):
        return "edges lie on each other"

    # On an edge, `windings` counts as for a point just to the right of it, or above it if it is level.
    pairs = np.array(edges)
    dx, dy = (pairs[:, 1] - pairs[:, 0]).T
    is_left = (dy < 0) | ((dy == 0) & (dx > 0))
    if (windings([2 * ring for ring in rings], pairs.sum(axis=1)) != is_left).any():
        return "the material is not on the left alone"
    if linked(edges) != canonical(rings):
        return "rings that touch are joined or parted wrongly"
    return None


def _starts_and_ends(loops):
    nothing = np.empty((0, 2), np.int64)
    ends = (np.roll(loop, -1, axis=0) for loop in loops)
    return np.concatenate([nothing, *loops]), np.concatenate([nothing, *ends])


def _cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]

"""What lies under the cursor in a layer, or along a ray through the layers."""

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import Layer, LayerStack, Polygon
from viewer.geometry.paths import Point
from viewer.geometry.rays import Ray

_STEPS, _HALVINGS = 200, 10


def region_at(layer: Layer, point: Point) -> Polygon | None:
    for polygon in layer.polygons:
        if encloses(polygon.outer, point) and not any(encloses(hole, point) for hole in polygon.holes):
            return polygon
    return None


def first_material(ray: Ray, stack: LayerStack, near: float, far: float) -> float | None:
    """The least distance at which the ray is in the layers' material. It may step over a thin wall."""

    def is_inside(distance: float) -> bool:
        x, y, z = ray.at(distance).tolist()
        index = int(np.searchsorted(stack.boundaries, z)) - 1
        return 0 <= index < len(stack) and region_at(stack[index], (x, y)) is not None

    inside = next(filter(is_inside, np.linspace(near, far, _STEPS + 1).tolist()), None)
    if inside is None or inside == near:
        return inside
    outside = inside - (far - near) / _STEPS
    for _ in range(_HALVINGS):
        middle = (outside + inside) / 2
        outside, inside = (outside, middle) if is_inside(middle) else (middle, inside)
    return inside


def encloses(ring: NDArray[np.float64], point: Point) -> bool:
    starts = ring - point
    ends = np.roll(starts, -1, axis=0)
    rising = ends[:, 1] > 0
    turns = starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]
    return bool(np.count_nonzero(((starts[:, 1] > 0) != rising) & ((turns > 0) == rising)) % 2)


def nearest_on_segments(
    point: NDArray[np.float64], starts: NDArray[np.float64], ends: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each segment's distance (infinite if an end is NaN), and its nearest place, from 0 to 1 along it."""
    steps = ends - starts
    along = ((point - starts) * steps).sum(axis=1) / np.maximum((steps * steps).sum(axis=1), 1e-300)
    along = np.clip(along, 0, 1)
    distances = np.linalg.norm(starts + along[:, None] * steps - point, axis=1)
    return np.nan_to_num(distances, nan=np.inf), along

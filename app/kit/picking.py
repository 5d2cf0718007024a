"""Which piece of a kit is at a point of a layer, or first along a line of sight."""

import numpy as np
import shapely
from numpy.typing import NDArray

from app.kit import Kit, Piece
from viewer.geometry.paths import Point
from viewer.geometry.rays import Ray
from viewer.geometry.section import HalfPlane


def piece_at(kit: Kit, layer: int, point: Point) -> Piece | None:
    return next((one for one in kit.pieces_in(layer) if shapely.intersects_xy(one.shape, *point)), None)


def piece_along(
    ray: Ray, kit: Kit, heights: NDArray[np.float64], layers: range, kept: HalfPlane | None = None
) -> Piece | None:
    """The first piece that the ray hits in `layers`, on the `kept` side. `heights` has two for each layer."""
    spans = []
    for piece in kit.pieces:
        if piece.layer in layers:
            box = np.c_[np.reshape(piece.shape.bounds, (2, 2)), heights[piece.layer]]
            if (entry := ray.to_box(box)) is not None:
                spans.append((piece, *_within(ray, entry, box, kept)))
    hits = [(_first_hit(ray, piece, near, far), piece) for piece, near, far in spans if near <= far]
    distance, first = min(hits, key=lambda hit: hit[0], default=(np.inf, None))
    return first if distance < np.inf else None


def _within(ray: Ray, near: float, box: NDArray[np.float64], kept: HalfPlane | None) -> tuple[float, float]:
    """The distances between which the ray is in the box, and on the kept side."""
    with np.errstate(divide="ignore", invalid="ignore"):
        far = float(np.nanmin(((box - ray.origin) / ray.direction).max(axis=0)))
        if kept is None:
            return near, far
        slope = ray.direction[:2] @ kept.normal
        crossing = float((kept.limit - ray.origin[:2] @ kept.normal) / abs(slope))
    return (near, min(far, crossing)) if slope >= 0 else (max(near, -crossing), far)


def _first_hit(ray: Ray, piece: Piece, near: float, far: float) -> float:
    start, end = ray.at([near, far])[:, :2]
    if shapely.intersects_xy(piece.shape, *start):
        return near
    crossings = shapely.get_coordinates(shapely.LineString([start, end]).intersection(piece.shape.boundary))
    if not len(crossings):
        return np.inf
    return near + (far - near) * float(np.hypot(*(crossings - start).T).min() / np.hypot(*end - start))

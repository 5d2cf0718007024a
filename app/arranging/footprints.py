"""The shadow that parts cast on the bed, which is the room that they take there."""

import numpy as np
import shapely
from PIL import Image, ImageDraw
from shapely import Geometry

from app.plate import placing
from app.plate.part import Placed
from app.plate.placing import Array
from gpu_pipeline import CancelToken, toolkit

_CELLS_ACROSS = 400
_FACES_AT_ONCE = 1 << 18
# In cells. A corner moves by up to half a diagonal to its cell's middle, and a drawn edge by half a cell.
_SAFETY = 1.25
_THINNEST_MM = 0.01


def shadow_of(placed: Placed, axis: str, cancel: CancelToken) -> Geometry:
    """An outline around the true shadow, with the same box, and larger by at most about 1 % of its length.

    The triangles are drawn on a grid, since an exact union of a million of them would take minutes.
    """
    low, high = placing.box_of(placed, axis)[:, :2]
    high = np.maximum(high, low + _THINNEST_MM)
    cell, rows = (high - low).max() / _CELLS_ACROSS, placing.upright(axis)[:2] @ placed.matrix[:3]
    width, height = ((high - low) // cell).astype(int) + 1
    image = Image.new("1", (width, height))
    for mesh in placed.source.meshes:
        cells = ((mesh.vertices @ rows[:, :3].T + rows[:, 3] - low) // cell).clip(0, [width - 1, height - 1])
        numbers = cells.astype(np.int64) @ [1, width]
        for chunk in toolkit.chunks(len(mesh.faces), _FACES_AT_ONCE):
            cancel.raise_if_cancelled()
            _draw(image, numbers[mesh.faces[chunk]])
    row, ends = np.nonzero(np.diff(np.asarray(image), axis=1, prepend=False, append=False))
    # Smoothing the steps of the grid makes all later work quick, and moves the outline by up to a cell.
    reach = _SAFETY + 1
    left, right, middle = ends[::2] + 0.5, ends[1::2] - 0.5, row[::2] + 0.5
    grown = shapely.union_all(
        shapely.box(left - reach, middle - reach, right + reach, middle + reach)
    ).simplify(1)
    in_mm: Geometry = shapely.transform(grown, lambda points: points * cell + low)
    return in_mm.intersection(shapely.box(*low, *high))


def _draw(image: Image.Image, corners: Array) -> None:
    """Triangles by the numbers of their corners' cells. Most of a fine mesh's then coincide."""
    cells = image.width * image.height
    distinct = np.unique(np.sort(corners, axis=1) @ [cells * cells, cells, 1])
    y, x = np.divmod(
        np.stack([distinct // (cells * cells), distinct // cells % cells, distinct % cells], 1), image.width
    )
    points, draw = np.stack([x, y], axis=2), ImageDraw.Draw(image)
    is_tiny = (np.ptp(points, axis=1) <= 1).all(axis=1)
    draw.point(points[is_tiny].ravel().tolist(), 1)
    for triangle in points[~is_tiny].reshape(-1, 6).tolist():
        draw.polygon(triangle, fill=1)
        # The fill alone leaves out some cells along a sliver.
        draw.line([*triangle, *triangle[:2]], 1)

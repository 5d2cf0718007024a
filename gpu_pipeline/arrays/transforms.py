"""Moves points by affine matrices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.threads import chunks, map_threads

_ROWS_PER_CHUNK = 1 << 15


def transform_points(
    points: NDArray[Any], matrices: NDArray[Any], out: NDArray[np.float64] | None = None
) -> NDArray[np.float64]:
    """(n, 3) points under one 4×4 matrix give (n, 3); under (m, 4, 4) matrices they give (m, n, 3).

    Equal points stay equal. With matmul they might not, since its rounding can depend on a row's position,
    and that would open cracks in a mesh that is not welded. Overflow is left for the caller to find.
    """
    moved = np.empty((*matrices.shape[:-2], len(points), 3)) if out is None else out

    @np.errstate(all="ignore")
    def transform_rows(rows: slice) -> None:
        x, y, z = np.ascontiguousarray(points[rows].T, float)
        # Few numpy calls are made, since each one queues for the GIL.
        along_x, along_y, along_z, shift = (matrices[..., :3, column, None] for column in range(4))
        sums = along_x * x
        sums += along_y * y
        sums += along_z * z
        np.add(sums, shift, out=moved[..., rows, :].swapaxes(-1, -2))

    map_threads(transform_rows, chunks(len(points), _ROWS_PER_CHUNK))
    return moved

"""Lays models side by side."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from app.document.model.placing import upright, upright_box

GAP_MM = 5.0


def side_by_side(boxes: Mapping[int, NDArray[np.float64]], axis: str) -> dict[int, NDArray[np.float64]]:
    """How far to move each (2, 3) box so that all stand level, in rows, with `axis` up. The first stays."""
    shifts = _in_rows({key: upright_box(box, axis) for key, box in boxes.items()})
    return {key: shift @ upright(axis) for key, shift in shifts.items()}


def _in_rows(boxes: Mapping[int, NDArray[np.float64]]) -> dict[int, NDArray[np.float64]]:
    keys, shifts = list(boxes), {}
    in_a_row = math.ceil(math.sqrt(len(keys)))
    left, y, z = boxes[keys[0]][0]
    for first in range(0, len(keys), in_a_row):
        row, x = keys[first : first + in_a_row], left
        for key in row:
            low, high = boxes[key]
            # Whole millimetres across, which are easier to read and change.
            shifts[key] = np.append(np.round([x, y] - low[:2]), z - low[2])
            x += high[0] - low[0] + GAP_MM
        y += max(np.ptp(boxes[key][:, 1]) for key in row) + GAP_MM
    return shifts

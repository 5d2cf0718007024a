"""Problems together with the rings and lines that show them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from app.problems.kinds import KINDS
from app.problems.table import ProblemTable
from gpu_pipeline import LayerStack, toolkit

_SEVERITIES = np.array([toolkit.CHECKS[kind.check].severity if kind.check else 0 for kind in KINDS.values()])


@dataclass(frozen=True, eq=False)
class Located:
    table: ProblemTable
    regions: tuple[tuple[LayerStack, NDArray[np.int64]], ...] = ()
    """A check's flagged stack, and the row of each of its rings. Holes carry their outer's row."""
    lines: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2, 3)))
    """(n, 2, 3), in the coordinates of the layers: the rims of holes in the mesh, and chains left open."""
    row_of_line: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))

    @staticmethod
    def joined(parts: Sequence[Located]) -> Located:
        """With the rows in the report's order, and the regions of the gravest check last."""
        parts = [Located(ProblemTable.concatenated([])), *parts]
        whole = ProblemTable.concatenated([part.table for part in parts])
        order, new_rows = whole.report_order(), np.empty(len(whole), np.int64)
        new_rows[order] = np.arange(len(whole))
        table, ends = whole.rows(order), np.cumsum([len(part.table) for part in parts])
        renumbered = list(zip(parts, np.split(new_rows, ends[:-1]), strict=True))
        regions = [(stack, new[rows]) for part, new in renumbered for stack, rows in part.regions]
        regions.sort(key=lambda region: _SEVERITIES[table.kinds[region[1][:1]]].sum())
        return Located(
            table,
            tuple(regions),
            np.concatenate([part.lines for part in parts]),
            np.concatenate([new[part.row_of_line] for part, new in renumbered]),
        )

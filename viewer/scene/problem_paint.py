"""Where a part's problems are, for the views to paint. A problem is known by its row in the list."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import LayerStack, toolkit


@dataclass(frozen=True, eq=False)
class ProblemPaint:
    """The views cache what they make from it, so hand in the same object until the problems change."""

    regions: tuple[tuple[LayerStack, NDArray[np.int64]], ...]
    """A check's flagged stack, and the row of each of its rings, or -1. Later entries are drawn on top.

    The stack has the scene's layers, or the slabs of a comparison. Holes carry their outer's row.
    """
    lines: NDArray[np.float64]
    """(n, 2, 3), in the coordinates of the layers: the rims of holes in the mesh, and chains left open."""
    row_of_line: NDArray[np.int64]
    colours: tuple[str, ...]
    """Names in the palette."""
    colour_of_row: NDArray[np.int64]
    """Indices into `colours`."""

    @staticmethod
    def of_checks(checks: Mapping[str, LayerStack]) -> ProblemPaint:
        """A paint with one row for each check. Added and removed material are not problems."""
        kinds = [kind for kind in checks if toolkit.CHECKS[kind].is_fault]
        kinds.sort(key=lambda kind: toolkit.CHECKS[kind].severity)
        regions = [
            (checks[kind], np.full(checks[kind].layer_offsets[-1], row)) for row, kind in enumerate(kinds)
        ]
        no_lines = np.empty((0, 2, 3)), np.empty(0, np.int64)
        return ProblemPaint(tuple(regions), *no_lines, tuple(kinds), np.arange(len(kinds)))

    def among(self, rows: NDArray[np.int64], shown: NDArray[np.bool_] | None) -> NDArray[np.bool_]:
        """Given the row of each ring or line, which of them belong to a problem that is shown."""
        return rows >= 0 if shown is None else np.append(shown, False)[rows]

    def colour(self, row: int) -> str:
        return self.colours[self.colour_of_row[row]]

    def lines_of(self, row: int) -> NDArray[np.float64]:
        return self.lines[self.row_of_line == row]

    def by_colour(
        self, rows: NDArray[np.int64], shown: NDArray[np.bool_] | None
    ) -> list[tuple[str, NDArray[np.bool_]]]:
        """Each colour that is shown among some rings or lines, and which of them have it."""
        colours, wanted = np.full(len(rows), -1), self.among(rows, shown)
        colours[wanted] = self.colour_of_row[rows[wanted]]
        present = np.flatnonzero(np.bincount(colours[wanted]))
        return [(self.colours[colour], colours == colour) for colour in present]

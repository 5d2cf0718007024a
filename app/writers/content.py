"""What a writer is given."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.mending.seams import seams_closed_in
from app.plate.export_options import ExportOptions
from app.writers.text import Rows
from gpu_pipeline import Assembly, CancelToken, Layer, LayerStack, Mesh, Polygon

Points = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class Content:
    """The content of one file."""

    stack: LayerStack
    indices: range
    options: ExportOptions
    bounds: Points
    """The lowest and highest corner of the whole stack, so that files of different layers line up.

    If those are too large for a printer's screen, they are the corners of the layers that it gets.
    """
    model: Mesh | Assembly | None
    report: Mapping[str, Any]
    cancel: CancelToken
    layer_written: Callable[[int], None]
    pieces: Mapping[int, list[Polygon]] | None = None
    """By layer: a kit's paths, which take the place of the stack's outlines."""

    def layers(self) -> Iterator[Layer]:
        """The file's layers one at a time, with progress and cancellation in between."""
        for index in self.indices:
            self.cancel.raise_if_cancelled()
            yield self.stack[index]
            self.layer_written(index)

    @property
    def bottom(self) -> float:
        return float(self.stack.boundaries[self.indices.start])

    @property
    def top(self) -> float:
        return float(self.stack.boundaries[self.indices.stop])

    def closed_layers(self) -> Iterator[tuple[Layer, list[Polygon] | None]]:
        """`layers`, each with its polygons if a seam had to be closed."""
        return zip(self.layers(), seams_closed_in(self.stack, self.indices, self.cancel), strict=True)

    def outlines(self) -> Iterator[tuple[Layer, list[Polygon]]]:
        """`layers`, each with what to write. The stack's nesting is found here, where it can be cancelled."""
        if self.pieces is not None:
            yield from ((layer, self.pieces.get(layer.index, [])) for layer in self.layers())
            return
        for layer, closed in self.closed_layers():
            if layer.holes:
                self.stack.find_nesting(self.cancel)
            yield layer, closed or layer.polygons

    @property
    def ring_count(self) -> int:
        if self.pieces is not None:
            return sum(1 + len(one.holes) for index in self.indices for one in self.pieces.get(index, []))
        return int(self.stack.layer_offsets[self.indices.stop] - self.stack.layer_offsets[self.indices.start])

    @cached_property
    def number_format(self) -> str:
        """For the % operator: every digit of a grid point, and never an exponent."""
        exponent = int(Decimal(repr(float(self.stack.resolution))).as_tuple().exponent)
        # A kit's paths do not lie on the grid.
        return f"%.{max(1 if self.pieces is None else 6, -exponent)}f"

    def point_list(self, points: Points, separator: str = " ") -> Rows:
        return Rows(f"{self.number_format},{self.number_format}", points, separator)

    def layer_name(self, index: int) -> str:
        """The layer's number is counted from 1, and padded so that names sort in order."""
        return f"layer-{index + 1:0{max(4, len(str(len(self.stack))))}}"

    def tile_shift(self, index: int) -> Points:
        """Tiles run left to right, then downward."""
        row, column = divmod(index - self.indices.start, self._tile_columns)
        return self._tile_pitch * [column, -row]

    @property
    def sheet_bounds(self) -> Points:
        """`bounds`, widened to hold every tile."""
        rows = math.ceil(len(self.indices) / self._tile_columns)
        return self.bounds + self._tile_pitch * [[0, 1 - rows], [self._tile_columns - 1, 0]]

    @property
    def _tile_columns(self) -> int:
        return math.ceil(math.sqrt(len(self.indices)))

    @cached_property
    def _tile_pitch(self) -> Points:
        return np.zeros(2) if self.options.tile is None else np.ptp(self.bounds, axis=0) + self.options.tile


def innermost_first(polygons: list[Polygon]) -> list[Polygon]:
    """Each polygon comes before any polygon in whose hole it lies."""

    def half_girth(polygon: Polygon) -> float:
        x, y = polygon.outer.T
        return (x.max() - x.min()) + (y.max() - y.min())

    return sorted(polygons, key=half_girth) if polygons[1:] else polygons


def plain_number(value: float) -> str:
    return np.format_float_positional(value, precision=9, trim="0")

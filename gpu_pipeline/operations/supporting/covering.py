"""Sweeps upward through a site, and adds tips until nothing new lies beyond the reach of firm material.

A bitmap is one Python integer here, row after row, since a step of growth is then a few shifts.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from itertools import pairwise
from operator import or_

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.geometry.bitmaps import Bits, cells_in, takes_corners
from gpu_pipeline.operations.supporting.routing import Route
from gpu_pipeline.operations.supporting.tips import Tips

# A tip this many millimetres below a place may still be chosen to hold it.
_LOWEST_HELP = 1.0
_MOST_PLACES, _MOST_COUNTED = 48, 200
_GIVEN_UP_CELLS, _SPARE_STEPS = 4, 3


def cover(tips: Tips) -> None:
    _Sweep(tips).run()


class _Sweep:
    def __init__(self, tips: Tips) -> None:
        self._tips, self._site = tips, tips.site
        assert self._site.strength
        self._stride = 64 * self._site.raster.words
        # One cell is kept back for the outline, which lies beyond the last cell's middle.
        self._steps = max(1, round(self._site.strength.reach / self._site.pitch) - 1)
        self._corners = [takes_corners(turn) for turn in range(2 * self._steps)]

    def run(self) -> None:
        site, bits, starts = self._site, self._site.bits, self._site.level_starts
        given = defaultdict[int, list[Route]](list)
        for route in self._tips.routes:
            given[int(site.layers_at(route.contact[2]))].append(route)
        turns = (site.parts.boundaries[starts] / site.pitch + 1e-6).astype(int).tolist()
        firm, earlier = _whole(bits[0]), 0
        for level, (start, stop) in enumerate(pairwise(starts.tolist())):
            site.call.cancel.raise_if_cancelled()
            layers, own = bits[max(start - 1, 0) : stop], range(max(start, 1), stop)
            born, top = np.bitwise_or.reduce(layers[1:] & ~layers[:-1]), _whole(bits[stop - 1])
            # Firmness does not cross a gap, however thin.
            unbroken = _whole(bits[stop - 1] & ~(born & layers[0]))
            seeds = [self._seeds(given.get(layer, ())) for layer in own]
            # Most levels are near firm material everywhere, and need not be taken layer by layer.
            if doubtful := born.any() and _whole(born) & ~firm:
                lit = _whole(np.bitwise_or.reduce(layers[1:]))
                doubtful = self._beyond(
                    firm & unbroken, lit, doubtful & self._wide(lit), self._steps - _SPARE_STEPS
                )
            if doubtful:
                self._by_layer(own, firm, earlier, seeds, doubtful)
            for turn in range(turns[level], turns[level + 1]):
                firm = self._grown(firm, takes_corners(turn)) & unbroken
            # A tip reaches into the next level, where a small island may first have a cell.
            fresh = reduce(or_, seeds, 0)
            firm, earlier = firm | ((earlier | fresh) & top), fresh

    def _by_layer(self, layers: range, firm: int, sunk: int, seeds: list[int], doubtful: int) -> None:
        """Adds tips to a level, and their cells to each layer's `seeds`. `sunk` has the last level's."""
        bits, rows = self._site.bits, self._site.raster.rows
        wanted = None
        for at, layer in enumerate(layers):
            lit, sunk = _whole(bits[layer]), sunk | seeds[at]
            firm = (firm | sunk) & lit
            new = doubtful & _whole(bits[layer] & ~bits[layer - 1])
            if new and (pending := self._beyond(firm, lit, new, self._steps)):
                if wanted is None:
                    material = np.bitwise_or.reduce(bits[layer : layers.stop])
                    wanted = self._bits(
                        self._beyond(firm, _whole(material), doubtful, self._steps), rows
                    ).copy()
                seeds[at] |= self._seeds(self._fill(layer, self._bits(pending, rows), material, wanted))
                sunk |= seeds[at]

    def _grown(self, cells: int, corners: bool) -> int:
        wide = cells | cells << 1 | cells >> 1
        tall = wide if corners else cells
        return wide | tall << self._stride | tall >> self._stride

    def _wide(self, cells: int) -> int:
        """The cells that lie in a square of four. Those of a thinner wall come and go with rounding."""
        squares = cells & cells >> 1
        squares &= squares >> self._stride
        squares |= squares << 1
        return squares | squares << self._stride

    def _beyond(self, firm: int, lit: int, cells: int, steps: int) -> int:
        for corners in self._corners[:steps]:
            firm = self._grown(firm, corners) & lit
            if cells & firm == cells:
                return 0
        return cells & ~firm

    def _seeds(self, routes: Iterable[Route]) -> int:
        return reduce(or_, map(self._seed, routes), 0)

    def _seed(self, route: Route) -> int:
        if (cell := self._site.cell_at(route.contact)) is None:
            return 0
        seed = 1 << (cell[0] * self._stride + cell[1])
        for corners in self._corners[: self._extra_steps(route)]:
            seed = self._grown(seed, corners)
        return seed

    def _extra_steps(self, route: Route) -> int:
        return min(max(0, int(route.diameter / 2 / self._site.pitch + 1e-6) - 1), self._steps)

    def _around(self, bits: Bits, row: int, column: int, steps: int) -> tuple[slice, Bits]:
        """The cells that are so many steps from one through the material, in a band of the rows."""
        band = slice(max(row - steps, 0), min(row + steps + 1, len(bits)))
        lit, found = _whole(bits[band]), 1 << ((row - band.start) * self._stride + column)
        for corners in self._corners[:steps]:
            found = self._grown(found, corners) & lit
        return band, self._bits(found, band.stop - band.start)

    def _bits(self, cells: int, rows: int) -> Bits:
        return np.frombuffer(cells.to_bytes(rows * self._stride // 8, "little"), np.uint64).reshape(rows, -1)

    def _fill(self, layer: int, cells: Bits, material: Bits, wanted: Bits) -> list[Route]:
        """Covers these cells of a layer. Tips go where they also hold most of the level's `wanted` cells."""
        pending, added = cells.copy(), []
        wanted |= pending
        for row, column in zip(*(one.tolist() for one in cells_in(cells)), strict=True):
            if not int(pending[row, column >> 6]) >> (column & 63) & 1:
                continue
            route = self._tips.add(self._site.points_of(*self._places_for(layer, row, column, wanted)))
            if route and (cell := self._site.cell_at(route.contact)):
                for left, through in ((pending, self._site.bits[layer]), (wanted, material)):
                    band, held = self._around(through, *cell, self._steps + self._extra_steps(route))
                    left[band] &= ~held
                added.append(route)
            else:
                band, given_up = self._around(self._site.bits[layer], row, column, _GIVEN_UP_CELLS)
                pending[band] &= ~given_up
        return added

    def _places_for(self, layer: int, row: int, column: int, pending: Bits) -> list[Indices]:
        """The cells of the underside from which a tip would hold this one, those that hold the most first."""
        site, steps = self._site, self._steps
        band, near = self._around(site.bits[layer], row, column, steps)
        lowest = max(1, int(site.layers_at(site.parts.boundaries[layer] - _LOWEST_HELP)))
        below = site.bits[lowest - 1 : layer + 1, band]
        unbroken = np.bitwise_and.accumulate(below[:0:-1])[::-1]
        layers, rows, columns = cells_in(unbroken & ~below[:-1] & near)
        layers, rows = layers + lowest, rows + band.start

        window = _window(row, 2 * steps), _window(column, 2 * steps)
        wanted = np.argwhere(_flags(pending[window[0]])[:, window[1]]) + np.array(
            [one.start for one in window]
        )
        # On a wide flat, the octagons that tips hold fit together if they stand in staggered rows.
        diagonal = steps + sum(self._corners[:steps])
        is_node = (rows % (diagonal + 1) == 0) & (
            (columns + steps * (rows // (diagonal + 1))) % (2 * steps) == 0
        )
        is_node &= len(wanted) > 2 * steps * steps
        is_own = (rows == row) & (columns == column)
        stride = 1 + int((len(rows) / _MOST_PLACES) ** 0.5)
        kept = np.flatnonzero(
            is_node | is_own | (((rows - row) % stride == 0) & ((columns - column) % stride == 0))
        )
        layers, rows, columns, is_node = layers[kept], rows[kept], columns[kept], is_node[kept]
        wanted = wanted[:: 1 + len(wanted) // _MOST_COUNTED]
        down, across = np.abs(rows[:, None] - wanted[:, 0]), np.abs(columns[:, None] - wanted[:, 1])
        held = ((np.maximum(down, across) <= steps) & (down + across <= diagonal)).sum(axis=1)
        at_edge = site.are_at_edge(layers, rows, columns)
        order = np.lexsort(((rows - row) ** 2 + (columns - column) ** 2, -held, ~is_node, at_edge))
        return [layers[order], rows[order], columns[order]]


def _whole(bits: Bits) -> int:
    return int.from_bytes(bits.tobytes(), "little")


def _flags(bits: Bits) -> NDArray[np.bool_]:
    return np.unpackbits(bits.view(np.uint8), axis=1, bitorder="little").view(bool)


def _window(middle: int, reach: int) -> slice:
    return slice(max(middle - reach, 0), middle + reach + 1)

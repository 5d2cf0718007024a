"""The cells of a lattice that the cavity's surface passes through. No other depths are kept."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of, ranges
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.operations.hollowing.depths import PER_PITCH, Depths, with_neighbours
from gpu_pipeline.operations.hollowing.lattice import LEAST_WIDTH, Lattice
from gpu_pipeline.stages.depths import FILM_DEPTH
from gpu_pipeline.surface.grouping import components

LEAST_VOLUME = 8.0
"""In mm³. A cavity that holds less is left solid."""

CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.int32)
"""The column and row of each corner of a cell's level face, from the first."""


class Cells(NamedTuple):
    nodes: NDArray[np.int32]
    """The number of each cell's first corner, rising."""
    depths: NDArray[np.int16]
    """(n, 8): at the corners of its lower face, and then of its upper one."""

    @staticmethod
    def joined(parts: Sequence[Cells]) -> Cells:
        return Cells(*map(np.concatenate, zip(*parts, strict=True))) if parts[1:] else parts[0]


@dataclass(frozen=True, eq=False)
class Surface:
    """The cavity on one lattice, wherever that lies."""

    cells: Cells
    level_offsets: Indices
    """Where the cells that begin on each level start."""
    level_nodes: Indices
    """How many nodes of each level lie in the cavity."""

    @property
    def nbytes(self) -> int:
        return sum(one.nbytes for one in (*self.cells, self.level_offsets, self.level_nodes))


def core_depth(lattice: Lattice) -> int:
    """How deep a cavity must be somewhere."""
    return ceil(LEAST_WIDTH / 2 / lattice.pitch * PER_PITCH)


def cells_of(depths: Depths, lattice: Lattice, levels: slice) -> Cells:
    """The cells on these levels with corners in and out of the cavity, or where a row gets `core_depth` deep.

    The nodes of the cavity that have no deep one beside them are a film, and count as wall.
    """
    first, core = max(levels.start - 1, 0), core_depth(lattice)
    near = depths[first : levels.stop + 2]
    is_film = (near > 0) > with_neighbours(near >= FILM_DEPTH, np.logical_or)
    slab = np.where(is_film, np.int16(-PER_PITCH), near)[levels.start - first : levels.stop + 1 - first]
    is_cavity, flat = slab > 0, slab.ravel()
    some = every = is_cavity.ravel()
    for stride in is_cavity.strides:
        some, every = some[:-stride] | some[stride:], every[:-stride] & every[stride:]
    is_deep = flat[: len(some) + 1] >= core
    nodes = np.flatnonzero((some > every) | (is_deep[1:] > is_deep[:-1]))
    corners = flat.take(nodes[:, None] + _corner_offsets(lattice))
    return Cells((nodes + levels.start * slab[0].size).astype(np.int32), corners)


def surface_of(cells: Cells, lattice: Lattice, cancel: CancelToken) -> Surface:
    """Keeps the cavities that are `core_depth` deep somewhere, and hold enough. It changes the cells."""
    levels, rows, columns = lattice.shape
    own, ahead = cells.depths[:, :2].T.copy()
    # Runs of cavity along the rows start and stop by turns.
    changes = cells.nodes.compress((own > 0) != (ahead > 0)) + 1
    starts, stops, core = changes[::2].copy(), changes[1::2].copy(), core_depth(lattice)
    parts, sizes = _connected(starts, stops, lattice, cancel), stops - starts
    is_deep = np.zeros(len(parts), bool)
    is_deep[
        parts[np.searchsorted(stops, cells.nodes.compress((own < core) & (ahead >= core)) + 1, "right")]
    ] = True
    is_kept = (is_deep & (np.bincount(parts, sizes, len(parts)) >= LEAST_VOLUME / lattice.pitch**3))[parts]

    dropped = ranges(starts[~is_kept], sizes[~is_kept]).astype(np.int32)
    for corner, offset in enumerate(_corner_offsets(lattice).tolist() if len(dropped) else ()):
        at = np.searchsorted(cells.nodes, dropped - offset).clip(max=len(cells.nodes) - 1)
        cells.depths[at[cells.nodes[at] == dropped - offset], corner] = -PER_PITCH
    firsts = np.arange(levels + 1, dtype=np.int32) * (rows * columns)
    level_nodes = np.diff(offsets_of(sizes * is_kept)[np.searchsorted(starts, firsts)])
    return Surface(cells, np.searchsorted(cells.nodes, firsts), level_nodes)


def _corner_offsets(lattice: Lattice) -> Indices:
    _, rows, columns = lattice.shape
    face = CORNERS @ (1, columns)
    return np.concatenate([face, face + rows * columns])


def _connected(
    starts: NDArray[np.int32], stops: NDArray[np.int32], lattice: Lattice, cancel: CancelToken
) -> Indices:
    """A label for each run, equal for runs that share a face in the next row or on the next level."""
    _, rows, columns = lattice.shape
    links = []
    for stride in (columns, rows * columns):
        firsts = np.searchsorted(stops, starts + stride, "right")
        sizes = np.searchsorted(starts, stops + stride) - firsts
        links.append(np.stack([np.repeat(np.arange(len(starts)), sizes), ranges(firsts, sizes)]))
    lower, upper = np.concatenate(links, axis=1)
    return components(len(starts), lower, upper, cancel)

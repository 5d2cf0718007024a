"""The cavity's outline at any height, by marching squares between two levels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Floats, Indices, offsets_of, ranges, split_by_weight
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.outlines import DeviceOutlines, HostOutlines
from gpu_pipeline.geometry.rings import Segments
from gpu_pipeline.operations.hollowing.cells import CORNERS, Surface
from gpu_pipeline.operations.hollowing.lattice import Lattice
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages import contours as stage
from gpu_pipeline.stages.common import SEGMENT_COUNT

# Outlines keep this many pitches off the nodes, so a node that two layers share joins them by an area.
_CLEARANCE = 0.02
_SQUARES_PER_TASK = 1 << 15
# More threads than this only queue for the GIL.
_THREADS = 4

#   3 ──2── 2     Corners and sides of a cell. Side s runs from corner s to the next, counter-clockwise.
#   3       1     With the cavity on its left, a segment starts on a side that leaves the cavity, and ends
#   0 ──0── 1     on the nearest side before it that enters. So opposite corners stay apart.
#
# Neighbours must get the same point on a side, so it is always measured from its lower corner.
_LOWER, _UPPER = np.array([0, 1, 3, 0]), np.array([1, 2, 2, 3])


def _sides_by_case() -> list[list[tuple[int, int]]]:
    cases = [[bool(case >> corner & 1) for corner in range(4)] for case in range(16)]
    return [
        [
            (side, next((side - back) % 4 for back in (1, 2, 3) if not within[side - back]))
            for side in range(4)
            if within[side] and not within[(side + 1) % 4]
        ]
        for within in cases
    ]


_ARE_SLOTS_USED = np.array([(len(sides) > 0, len(sides) > 1) for sides in _sides_by_case()])
_SIDES = np.array([[*sides, (0, 0), (0, 0)][:2] for sides in _sides_by_case()], np.uint8).reshape(32, 2)


class CavityOutlines(DeviceOutlines):
    """A section is one layer of one part. It has a square for each cell that begins on the level below it."""

    def __init__(self, parts: Sequence[tuple[Lattice, Surface]], heights: Floats) -> None:
        self._parts, self._heights = parts, heights
        self._sections = [_Sections(lattice, surface, heights) for lattice, surface in parts]
        squares = np.zeros(len(heights), np.int64)
        for sections in self._sections:
            squares[sections.layers] += sections.sizes
        self.offsets = offsets_of(squares)

    @property
    def layer_count(self) -> int:
        return len(self._heights)

    def on_host(self, call: Call, layers: Indices) -> HostOutlines:
        return CavityOutlines(self._parts, self._heights[layers])

    def on_device(self, call: Call) -> DeviceOutlines:
        return self

    def fit(self, doubled_areas: Indices) -> bool:
        """Whether layers with these areas could be the outlines'.

        A layer covers each cell that lies wholly in the cavity, and at most its squares besides. The same
        holds for the cells whose first corner lies in the cavity, of which there are as many as nodes.
        """
        expected, slack = np.zeros((2, self.layer_count))
        for (lattice, surface), own in zip(self._parts, self._sections, strict=True):
            expected[own.layers] += surface.level_nodes[own.levels] * float(lattice.step) ** 2
            slack[own.layers] += own.sizes * float(lattice.step) ** 2
        return bool((np.abs(doubled_areas / 2 - expected) <= slack).all())

    def record(self, recording: Recording, layers: range) -> None:
        tables, sizes, sent = [np.empty(0, stage.SECTIONS.dtype)], [np.empty(0, np.int64)], 0
        for (lattice, surface), own in zip(self._parts, self._sections, strict=True):
            if len(firsts := own.firsts[rows := own.among(layers)]):
                cells = slice(firsts[0], firsts[-1] + own.sizes[rows][-1])
                recording.upload(stage.CELL_NODES, surface.cells.nodes[cells], sent)
                depths = surface.cells.depths[cells].ravel().view(stage.CELL_DEPTHS.dtype)
                recording.upload(stage.CELL_DEPTHS, depths, sent)
                table = np.zeros(len(firsts), stage.SECTIONS.dtype)
                table["corner"], table["step"] = lattice.corner, lattice.step
                table["clearance"] = _clearance(lattice)
                _, table["rows"], table["columns"] = lattice.shape
                table["first_cell"], table["share"] = firsts - firsts[0] + sent, own.shares[rows]
                table["layer"] = own.layers[rows] - layers.start
                tables.append(table)
                sizes.append(own.sizes[rows])
                sent += len(depths)
        table = np.concatenate(tables, dtype=stage.SECTIONS.dtype)
        order = np.argsort(table["layer"], kind="stable")
        offsets = offsets_of(np.concatenate(sizes)[order])
        recording.upload(stage.SECTIONS, table[order])
        recording.upload(stage.SECTION_OFFSETS, offsets.astype(np.uint32))
        recording.set_count(stage.CELL_COUNT, sent)
        recording.set_count(stage.SECTION_COUNT, len(table))
        recording.set_count(stage.SQUARE_COUNT, offsets[-1])
        recording.make_room(SEGMENT_COUNT, offsets[-1])
        recording.run("contours", *stage.KERNELS)

    def contours(self, layers: range) -> list[Segments]:
        """The CPU's twin of `record`."""

        def march(task: tuple[int, slice]) -> list[tuple[int, Segments]]:
            own, rows = self._sections[task[0]], task[1]
            segments, counts = _marched(
                *self._parts[task[0]], own.firsts[rows], own.sizes[rows], own.shares[rows]
            )
            return list(zip(own.layers[rows].tolist(), np.split(segments, counts.cumsum()[:-1]), strict=True))

        tasks = [
            (part, slice(rows.start + run.start, rows.start + run.stop))
            for part, own in enumerate(self._sections)
            for rows in [own.among(layers)]
            for run in split_by_weight(offsets_of(own.sizes[rows]), _SQUARES_PER_TASK, len(layers))
        ]
        found: list[list[Segments]] = [[np.empty((0, 2, 2), np.int32)] for _ in layers]
        for marched in map_threads(march, tasks, _THREADS):
            for layer, segments in marched:
                found[layer - layers.start].append(segments)
        return [some[1] if len(some) == 2 else np.concatenate(some) for some in found]


class _Sections:
    """The sections of one part that have any square."""

    def __init__(self, lattice: Lattice, surface: Surface, heights: Floats) -> None:
        exact = lattice.levels_at(heights).clip(0, lattice.shape[0] - 1)
        levels = exact.astype(np.int64)
        sizes = np.diff(surface.level_offsets)[levels]
        self.layers = np.flatnonzero(sizes)
        self.levels, self.sizes = levels[self.layers], sizes[self.layers]
        self.firsts = surface.level_offsets[self.levels]
        self.shares = np.rint((exact[self.layers] - self.levels) * stage.SHARES).astype(np.int32)

    def among(self, layers: range) -> slice:
        return slice(*np.searchsorted(self.layers, [layers.start, layers.stop]).tolist())


def _clearance(lattice: Lattice) -> int:
    return round(_CLEARANCE * lattice.step)


def _marched(
    lattice: Lattice, surface: Surface, firsts: Indices, sizes: Indices, shares: NDArray[np.int32]
) -> tuple[Segments, Indices]:
    """The segments of these sections, one after the other, and how many each has."""
    cells, (_, row_count, width) = slice(firsts[0], firsts[-1] + sizes[-1]), lattice.shape
    lower, upper = (surface.cells.depths[cells, at : at + 4].astype(np.int32) for at in (0, 4))
    rows, columns = np.divmod(surface.cells.nodes[cells] % (row_count * width), width)
    places = _as_words(np.stack([columns, rows], axis=1) * lattice.step)

    tried = ranges(firsts - firsts[0], sizes)
    values = (upper - lower).take(tried, axis=0).ravel()
    values *= np.repeat(shares, 4 * sizes)
    values += (lower * stage.SHARES).take(tried, axis=0).ravel()
    # The product gathers the four bytes' bits in its top byte.
    cases = ((values > 0).view("<u4") * np.uint32(0x01020408) >> 24).astype(np.uint8)
    # A cell has two slots for segments, and a segment two ends.
    slots = np.flatnonzero(_ARE_SLOTS_USED.take(cases, axis=0))
    owners = slots >> 1
    choices = 2 * cases.take(owners) + (slots & 1)
    ends = np.repeat(4 * owners, 2)
    sides = _SIDES.take(choices, axis=0).ravel()
    first, second = (values.take(ends + corner.take(sides)) for corner in (_LOWER, _UPPER))
    span, clearance = (first - second).astype(np.int64), _clearance(lattice)
    along = ((first * np.int64(2 * lattice.step) + span) // (2 * span)).clip(
        clearance, lattice.step - clearance
    )
    points = np.repeat(places.take(tried.take(owners)), 2)
    points += _as_words(CORNERS[_LOWER] * lattice.step).take(sides)
    points += _as_words(CORNERS[_UPPER] - CORNERS[_LOWER]).take(sides) * along
    coordinates = points.view(np.int32)
    for axis in range(2):
        coordinates[axis::2] += lattice.corner[axis]
    return coordinates.reshape(-1, 2, 2), np.diff(np.searchsorted(owners, sizes.cumsum()), prepend=0)


def _as_words(points: NDArray[np.integer]) -> Indices:
    """Points without negative coordinates can be added and scaled as single 64-bit words, which is faster."""
    return points.astype(np.int32).view(np.int64).ravel()

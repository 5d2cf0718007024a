"""Measures a lattice's depths on the device, a slab of levels at a time, and audits the result.

The audit misses errors under about a pitch at single nodes.
"""

from math import ceil

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, offsets_of
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import SentRings, on_host
from gpu_pipeline.operations.hollowing.cells import Cells, core_depth
from gpu_pipeline.operations.hollowing.depths import PER_PITCH
from gpu_pipeline.operations.hollowing.lattice import LatticePart
from gpu_pipeline.runtime.errors import DeviceError, TooLargeError
from gpu_pipeline.runtime.plan import Count
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.stages import depths as stage
from gpu_pipeline.stages.common import LAYER_COUNT
from gpu_pipeline.stages.contours import CELL_COUNT, CELL_DEPTHS, CELL_NODES

# Depths are interpolated across the diagonal of a cell's face.
_LEAST_DEPTH = 1.5
# These keep loops within 4,096 turns, products within 32 bits, and arrays within what any adapter binds.
_MOST_REACH, _MOST_LAYERS_IN_REACH, _MOST_COLUMNS = 30, 1024, 1 << 15
_MOST_WORDS, _MOST_FRAGMENTS = 1 << 24, 1 << 22
# Trying a node is lighter than testing a pair of segments, by which the device was timed.
_TRIES_PER_TEST = 8
# A software adapter tries nodes on the very cores that could search a tree instead.
_MOST_SOFTWARE_TRIES = 1 << 26
# On the device, a part's points are copied with all that lie between them. Past this many times their own
# number, or this many in all, it is better that the host picks them out.
_MOST_COPIED_SHARE, _MOST_COPIED_POINTS = 64, 1 << 25
# Buffers keep an earlier part's results, which would look sound. No kernel leaves this in a first word.
_STALE = np.array([0x7FFF7FFF], np.uint32)
_CLEARED = (stage.SOLID, stage.NEARNESS)
_FAILED_CHECK = "Failed self-check: the GPU's distances for hollowing were not consistent."

# The error allowed, in parts of a pitch: points, heights, nearest points and roots are each rounded.
_ROUNDING = 8
# A first guess at the cells to keep, for each pitch of a level's outline.
_CELLS_PER_PITCH = 1.5


def cells_on_device(call: Call, part: LatticePart) -> Cells | None:
    """None if the CPU must measure them. Raises DeviceError if they are wrong."""
    measuring, levels = _Measuring(call, part), range(part.lattice.shape[0] - 1)
    return measuring.cells(levels) if measuring.suits_kernels(levels) else None


def _with_margins(levels: range) -> range:
    """A cell reaches the next level, and a film is told by the levels on either side of it."""
    return range(levels.start - 1, levels.stop + 2)


class _Measuring:
    """A part in the kernels' terms: whole parts of a pitch from the lattice's first node."""

    def __init__(self, call: Call, part: LatticePart) -> None:
        self._call, self._part, self._shape = call, part, part.lattice.shape
        self._is_software = call.gpu.adapter.kind == "software"
        self._wall = round(part.wall * PER_PITCH)
        self._reach = self._wall + ceil(max(part.core, _LEAST_DEPTH) * PER_PITCH) + 1
        self._window = 2 * self._reach // PER_PITCH + stage.FRAGMENT_PITCHES + 2
        self._cuts, self._faces = (
            np.rint(part.lattice.levels_at(heights).clip(-1e6, 1e6) * PER_PITCH).astype(np.int32)
            for heights in (part.z, part.boundaries)
        )
        in_reach = np.searchsorted(self._faces, self._faces + self._reach) - np.arange(len(self._faces))
        self._layers_in_reach = int(in_reach.max())
        boxes = part.shapes.boxes
        girths = 2 * (boxes[:, 1] - boxes[:, 0]).sum(axis=1, dtype=np.int64) // part.lattice.step
        self._girths: Indices = offsets_of(girths)[part.rings.layer_offsets]
        """The running length of the rings' boxes before each layer, in pitches."""

    def suits_kernels(self, levels: range) -> bool:
        return (
            self._reach <= _MOST_REACH * PER_PITCH
            and self._layers_in_reach <= _MOST_LAYERS_IN_REACH
            and max(self._shape) <= _MOST_COLUMNS
        ) and not (
            self._is_software
            and self._tries(levels, self._first_room(levels)[stage.FRAGMENT_COUNT]) > _MOST_SOFTWARE_TRIES
        )

    def cells(self, levels: range) -> Cells | None:
        """Halves these levels until each slab fits. None if one level does not."""
        if cells := self._as_one_slab(levels):
            self._call.finish_layers(self._part.progress * len(levels) // self._shape[0])
            return cells
        if len(levels) == 1:
            return None
        lower = self.cells(levels[: len(levels) // 2])
        upper = lower and self.cells(levels[len(levels) // 2 :])
        return Cells.joined([lower, upper]) if lower and upper else None

    def _as_one_slab(self, levels: range) -> Cells | None:
        room, grown = self._first_room(levels), set[Count]()
        while self._fits(levels, room[stage.FRAGMENT_COUNT]):
            self._call.cancel.raise_if_cancelled()
            try:
                outcome = self._call.gpu.submit(self._call, self._recording(levels, room))
            except TooLargeError:
                return None
            overflow = outcome.counts.overflow
            is_possible = overflow.get(stage.FRAGMENT_COUNT, 0) <= self._most_fragments(levels)
            if not (outcome.counts.consistent and is_possible and grown.isdisjoint(overflow)):
                raise DeviceError(_FAILED_CHECK)
            if not overflow:
                return self._audited(levels, outcome)
            room |= overflow
            grown.update(overflow)
        return None

    def _first_room(self, levels: range) -> dict[Count, int]:
        """Enough fragments for rings that are convex."""
        layers, (_, rows, columns) = self._layers(levels), self._shape
        ends = [layers.start, layers.stop]
        girth, points = (
            int(np.ptp(one[ends])) for one in (self._girths, self._part.rings.layer_point_offsets)
        )
        # Floors and roofs have cells too.
        cells = _CELLS_PER_PITCH * girth * len(levels) / len(layers) + 2 * rows * columns
        return {stage.FRAGMENT_COUNT: points + girth // stage.FRAGMENT_PITCHES + 1, CELL_COUNT: int(cells)}

    def _most_fragments(self, levels: range) -> int:
        """An upper bound, which takes every edge to cross the whole lattice."""
        layers, points = self._layers(levels), self._part.rings.layer_point_offsets
        edges = int(points[layers.stop] - points[layers.start])
        return edges * (max(self._shape[1:]) // stage.FRAGMENT_PITCHES + 1)

    def _fits(self, levels: range, fragments: int) -> bool:
        _, rows, columns = self._shape
        words = (
            max(len(self._layers(levels)) * -(-columns // 32), len(_with_margins(levels)) * columns) * rows
        )
        most = (
            _MOST_SOFTWARE_TRIES if self._is_software else _TRIES_PER_TEST * self._call.gpu.sizer.batch_tests
        )
        return (
            words <= _MOST_WORDS and fragments <= _MOST_FRAGMENTS and self._tries(levels, fragments) <= most
        )

    def _tries(self, levels: range, fragments: int) -> int:
        """A bound on these levels' work: tests of fragments against nodes, and of nodes against layers."""
        count = len(_with_margins(levels))
        nodes = count * self._shape[1] * self._shape[2]
        return fragments * self._window**2 * min(count, self._window) + nodes * 2 * self._layers_in_reach

    def _layers(self, levels: range) -> range:
        """The layers within reach of these levels and their margins."""
        levels = _with_margins(levels)
        low, high = levels[0] * PER_PITCH - self._reach, levels[-1] * PER_PITCH + self._reach
        first, last = np.searchsorted(self._faces, [low, high]).tolist()
        return range(min(max(first - 1, 0), len(self._cuts) - 1), max(min(last, len(self._cuts)), 1))

    def _layers_at(self, levels: range, rise: int = 0) -> Indices:
        """The layer of each level of a slab, counted from the slab's first."""
        layers, heights = self._layers(levels), np.array(_with_margins(levels)) * PER_PITCH + rise
        return np.searchsorted(self._faces[layers.start : layers.stop + 1], heights, "right") - 1

    def _recording(self, levels: range, room: dict[Count, int]) -> Recording:
        lattice, layers, measured = self._part.lattice, self._layers(levels), _with_margins(levels)
        (_, rows, columns), words = lattice.shape, -(-lattice.shape[2] // 32)
        recording, level_layers = Recording(), self._layers_at(levels)
        rings = self._part.rings.layers(layers.start, layers.stop)
        if len(rings.stored_range) > min(_MOST_COPIED_SHARE * rings.ring_offsets[-1], _MOST_COPIED_POINTS):
            rings = RingSet.of(on_host(self._call, rings))
        SentRings(recording, [rings]).send_table(recording, [np.isin(rings.ring_layers, level_layers)])
        for count, value in {
            LAYER_COUNT: len(layers),
            stage.LEVEL_COUNT: len(measured),
            stage.SPREAD_COUNT: room[stage.FRAGMENT_COUNT] * self._window,
            stage.ROW_COUNT: len(layers) * rows,
            stage.WORD_COUNT: len(layers) * rows * words,
            stage.NODE_COUNT: len(measured) * rows * columns,
        }.items():
            recording.set_count(count, value)
        for count, most in room.items():
            recording.make_room(count, most)
            recording.cap(count, most)
        cuts, faces = self._cuts[layers.start : layers.stop], self._faces[layers.start : layers.stop + 1]
        recording.set_parameters(
            stage.SLAB,
            corner_x=lattice.corner[0],
            corner_y=lattice.corner[1],
            step=lattice.step,
            first_node=measured.start * rows * columns,
            levels=len(measured),
            rows=rows,
            columns=columns,
            layers=len(layers),
            words=words,
            wall=self._wall,
            reach=self._reach,
            window=self._window,
            core=core_depth(lattice),
            # A ring stands for its whole layer, but is measured at its cut.
            steepest=PER_PITCH + _ROUNDING + int(max((cuts - faces[:-1]).max(), (faces[1:] - cuts).max())),
        )
        heights = np.zeros(len(layers) + 1, stage.LAYERS.dtype)
        heights["cut"][:-1], heights["face"] = (one - measured.start * PER_PITCH for one in (cuts, faces))
        recording.upload(stage.LAYERS, heights)
        recording.upload(stage.LEVEL_LAYERS, level_layers.astype(np.int32))
        for array, length in ((stage.PASSES, len(layers)), (stage.TALLIES, len(measured))):
            recording.upload(array, np.zeros(length, array.dtype))
            recording.download(array, length)
        for array in (*_CLEARED, stage.DEPTHS):
            recording.upload(array, _STALE.view(array.dtype))
        recording.run("depths", *stage.KERNELS)
        for array in _CLEARED:
            recording.download(array, 1)
        for array in (CELL_NODES, CELL_DEPTHS):
            recording.download(array, room[CELL_COUNT], trim=CELL_COUNT)
        return recording

    def _audited(self, levels: range, outcome: Outcome) -> Cells:
        """Distances change no faster than the way between nodes, and each level has its layer's area."""
        got = outcome.downloads
        cells, tallies = (
            Cells(got[CELL_NODES], got[CELL_DEPTHS].view(np.int16).reshape(-1, 8)),
            got[stage.TALLIES],
        )
        checksum = sum(int(one.view(np.uint32).sum(dtype=np.uint32)) for one in cells)
        if (
            # The first row lies outside the solid, so its words are known.
            got[stage.SOLID][0] != 0
            or got[stage.NEARNESS][0] >= _STALE[0]
            or tallies["too_steep"].any()
            or (checksum - int(tallies["checksum"].sum())) % (1 << 32)
            or (cells.nodes[1:] <= cells.nodes[:-1]).any()
            or not self._fit_areas(levels, tallies["inside"], got[stage.PASSES])
        ):
            raise DeviceError(_FAILED_CHECK)
        return cells

    def _fit_areas(self, levels: range, counts: Indices, passes: Indices) -> bool:
        """Give each node the square around it. Only those that a ring enters count other than by area."""
        part, first = self._part, self._layers(levels).start
        layers, above = (self._layers_at(levels, side) for side in (-_ROUNDING, _ROUNDING))
        # A level on a floor or a roof is at no distance from it, like one outside.
        is_clear, is_within = layers == above, (layers >= 0) & (layers < len(passes))
        layers = layers[is_clear & is_within]
        areas = part.rings.sum_by_layer(part.shapes.doubled_areas)[first + layers] / (
            2 * part.lattice.step**2
        )
        rings, girths = (np.diff(one)[first + layers] for one in (part.rings.layer_offsets, self._girths))
        is_fit = np.abs(counts[is_clear & is_within] - areas) <= passes[layers] + rings
        # A ring passes along each side of its box, but for rounding at both ends.
        is_fit &= passes[layers] >= girths - 8 * rings
        return bool(is_fit.all()) and not counts[is_clear & ~is_within].any()

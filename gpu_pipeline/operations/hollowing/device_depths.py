"""Measures a lattice's depths on the device, a slab of levels at a time, and audits the result."""

from math import ceil

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.ragged import Indices, cyclic_next, cyclic_next_values, offsets_of, ranges
from gpu_pipeline.arrays.threads import chunks, map_threads, threads_for
from gpu_pipeline.batching.call import Call
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.operations.hollowing.depths import PER_PITCH, Depths
from gpu_pipeline.operations.hollowing.lattice import LatticePart
from gpu_pipeline.runtime.errors import DeviceError, TooLargeError
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.stages import depths as stage

# Depths are interpolated across the diagonal of a cell's face.
_LEAST_DEPTH = 1.5
# These keep loops within 4,096 turns, products within 32 bits, and arrays within what any adapter binds.
_MOST_REACH, _MOST_LAYERS_IN_REACH, _MOST_COLUMNS = 30, 1024, 1 << 15
_MOST_WORDS, _MOST_FRAGMENTS = 1 << 24, 1 << 22
# Trying a node is lighter than testing a pair of segments, by which the device was timed.
_TRIES_PER_TEST = 8
# A software adapter tries every node in reach on the very cores that could search a tree instead.
_MOST_SOFTWARE_TRIES = 1 << 26
# Buffers keep an earlier part's results, which would look sound. No kernel leaves this in a first word.
_STALE = np.array([0x7FFF7FFF], np.uint32)
_CLEARED = (stage.SOLID, stage.NEARNESS)
_FAILED_CHECK = "Failed self-check: the GPU's distances for hollowing were not consistent."

# The error allowed, in parts of a pitch: points, heights, nearest points and roots are each rounded.
_ROUNDING = 8
_CHUNK_NODES = 1 << 20


def depths_on_device(call: Call, part: LatticePart) -> Depths | None:
    """None if the CPU must measure them. Raises DeviceError if they are wrong."""
    measuring = _Measuring(part)
    levels, rows, columns = part.lattice.shape
    is_software = call.gpu.adapter.kind == "software"
    if not measuring.suits_kernels or (is_software and measuring.tries(0, levels) > _MOST_SOFTWARE_TRIES):
        return None
    most_tries = _MOST_SOFTWARE_TRIES if is_software else _TRIES_PER_TEST * call.gpu.sizer.batch_tests
    slabs = measuring.slabs(0, levels, most_tries)
    if slabs is None:
        return None
    # Slabs start on even levels, and so on whole words.
    words = pooled_empty((-(-part.lattice.size // 2),), np.uint32)
    try:
        for start, stop in slabs:
            recording = measuring.recording(start, stop)
            count = recording.known[stage.PAIR_COUNT]
            recording.download(stage.DEPTHS, count, into=words[start // 2 * rows * columns :][:count])
            if not _is_fresh(call.gpu.submit(call, recording)):
                raise DeviceError(_FAILED_CHECK)
            call.finish_layers(part.progress // len(slabs))
    except TooLargeError:
        return None
    call.gpu.runner.finish_downloads()
    depths = words.view(np.int16)[: part.lattice.size].reshape(part.lattice.shape)
    if not are_plausible(depths, part, call.cancel):
        raise DeviceError(_FAILED_CHECK)
    return depths


def _is_fresh(outcome: Outcome) -> bool:
    """Whether the kernels cleared the stale words. The first row lies outside the solid, so it is known."""
    solid, nearness = (int(outcome.downloads[array][0]) for array in _CLEARED)
    return outcome.counts.consistent and solid == 0 and nearness < _STALE[0]


class _Measuring:
    """A part in the kernels' terms: whole parts of a pitch from the lattice's first node."""

    def __init__(self, part: LatticePart) -> None:
        lattice, rings = part.lattice, part.rings
        self._rings, self._shape = rings, lattice.shape
        self._wall = round(part.wall * PER_PITCH)
        self._reach = self._wall + ceil(max(part.core, _LEAST_DEPTH) * PER_PITCH) + 1
        self._window = 2 * self._reach // PER_PITCH + stage.FRAGMENT_PITCHES + 2
        self._cuts, self._faces = (
            np.rint(lattice.levels_at(heights).clip(-1e6, 1e6) * PER_PITCH).astype(np.int32)
            for heights in (part.z, part.boundaries)
        )
        self._points = pooled_empty(rings.points.shape, np.int32)
        longest = np.ones(len(rings.points), np.int32)
        for axis in range(2):
            along = (
                (rings.points[:, axis] - lattice.corner[axis]) * (PER_PITCH / lattice.step) + 0.5
            ).astype(np.int32)
            following = cyclic_next_values(along, rings.ring_offsets)
            np.maximum(longest, np.abs(following - along), out=longest)
            self._points[:, axis] = along
        self._fragment_offsets: Indices = offsets_of(
            (longest - 1) // (stage.FRAGMENT_PITCHES * PER_PITCH) + 1
        )
        in_reach = np.searchsorted(self._faces, self._faces + self._reach) - np.arange(len(self._faces))
        self._layers_in_reach = int(in_reach.max())

    @property
    def suits_kernels(self) -> bool:
        return (
            self._reach <= _MOST_REACH * PER_PITCH
            and self._layers_in_reach <= _MOST_LAYERS_IN_REACH
            and max(self._shape) <= _MOST_COLUMNS
        )

    def tries(self, start: int, stop: int) -> int:
        """A bound on these levels' work: tests of fragments against nodes, and of nodes against layers."""
        nodes = (stop - start) * self._shape[1] * self._shape[2]
        spread = self._fragments(start, stop) * self._window**2 * min(stop - start, self._window)
        return spread + nodes * 2 * self._layers_in_reach

    def slabs(self, start: int, stop: int, most_tries: int) -> list[tuple[int, int]] | None:
        """Halves these levels until each slab fits. None if two levels do not."""
        _, rows, columns = self._shape
        words = max(len(self._layers(start, stop)) * -(-columns // 32), (stop - start) * columns) * rows
        is_small = words <= _MOST_WORDS and self._fragments(start, stop) <= _MOST_FRAGMENTS
        if is_small and self.tries(start, stop) <= most_tries:
            return [(start, stop)]
        if stop - start <= 2:
            return None
        middle = start + (stop - start + 2) // 4 * 2
        lower = self.slabs(start, middle, most_tries)
        upper = lower and self.slabs(middle, stop, most_tries)
        return lower + upper if lower and upper else None

    def recording(self, start: int, stop: int) -> Recording:
        (_, rows, columns), layers, levels = self._shape, self._layers(start, stop), stop - start
        rings, words = self._rings.layers(layers.start, layers.stop), -(-columns // 32)
        first, last = self._rings.layer_point_offsets[[layers.start, layers.stop]]
        offsets = (self._fragment_offsets[first : last + 1] - self._fragment_offsets[first]).astype(np.uint32)
        heights = np.zeros(len(layers) + 1, stage.LAYERS.dtype)
        heights["cut"][:-1] = self._cuts[layers.start : layers.stop] - start * PER_PITCH
        heights["face"] = self._faces[layers.start : layers.stop + 1] - start * PER_PITCH
        level_layers = np.searchsorted(heights["face"], np.arange(levels) * PER_PITCH, "right") - 1
        recording = Recording()
        for count, value in {
            stage.POINT_COUNT: last - first,
            stage.RING_COUNT: rings.ring_count,
            stage.LAYER_COUNT: len(layers),
            stage.LEVEL_COUNT: levels,
            stage.FRAGMENT_COUNT: offsets[-1],
            stage.SPREAD_COUNT: int(offsets[-1]) * self._window,
            stage.ROW_COUNT: len(layers) * rows,
            stage.WORD_COUNT: len(layers) * rows * words,
            stage.NODE_COUNT: levels * rows * columns,
            stage.PAIR_COUNT: -(-levels * rows * columns // 2),
        }.items():
            recording.set_count(count, value)
        sizes = {"levels": levels, "rows": rows, "columns": columns, "layers": len(layers), "words": words}
        recording.set_parameters(stage.SLAB, wall=self._wall, reach=self._reach, window=self._window, **sizes)
        if last > first:
            recording.upload(stage.POINTS, self._points[first:last])
        recording.upload(stage.FRAGMENT_OFFSETS, offsets)
        table = np.zeros(rings.ring_count + 1, stage.RINGS.dtype)
        table["first_point"], table["layer"][:-1] = rings.ring_offsets, rings.ring_layers
        recording.upload(stage.RINGS, table)
        recording.upload(stage.LAYERS, heights)
        recording.upload(stage.LEVEL_LAYERS, level_layers.astype(np.int32))
        for array in (*_CLEARED, stage.DEPTHS):
            recording.upload(array, _STALE)
        recording.run("depths", *stage.KERNELS)
        for array in _CLEARED:
            recording.download(array, 1)
        return recording

    def _layers(self, start: int, stop: int) -> range:
        """The layers within reach of these levels."""
        low, high = start * PER_PITCH - self._reach, (stop - 1) * PER_PITCH + self._reach
        first, last = np.searchsorted(self._faces, [low, high]).tolist()
        return range(min(max(first - 1, 0), len(self._cuts) - 1), max(min(last, len(self._cuts)), 1))

    def _fragments(self, start: int, stop: int) -> int:
        layers = self._layers(start, stop)
        return int(
            np.ptp(self._fragment_offsets[self._rings.layer_point_offsets[[layers.start, layers.stop]]])
        )


def are_plausible(depths: Depths, part: LatticePart, cancel: CancelToken) -> bool:
    """Distances change no faster than the way between nodes, and each level has its layer's area inside."""
    lattice, outside = part.lattice, -round(part.wall * PER_PITCH)
    cuts, faces = (lattice.levels_at(heights) * PER_PITCH for heights in (part.z, part.boundaries))
    # A ring stands for its whole layer, but is measured at its cut.
    steepest = PER_PITCH + _ROUNDING + max((cuts - faces[:-1]).max(), (faces[1:] - cuts).max())

    def survey(levels: slice) -> tuple[int, list[int]]:
        cancel.raise_if_cancelled()
        # A row runs on into the next, where both are outside.
        flat, steps = depths[levels.start : levels.stop + 1].ravel(), [0]
        for stride in (1, depths.shape[2], depths[0].size):
            changes = flat[stride:] - flat[:-stride]
            steps += [int(changes.max(initial=0)), -int(changes.min(initial=0))]
        return max(steps), [int(np.count_nonzero(level != outside)) for level in depths[levels]]

    runs = chunks(len(depths), _CHUNK_NODES // depths[0].size + 1)
    steps, counts = zip(*map_threads(survey, runs, threads_for(depths.nbytes)), strict=True)
    return max(steps) <= steepest and _fit_areas(np.concatenate(counts), part, faces)


def _fit_areas(counts: Indices, part: LatticePart, faces: NDArray[np.float64]) -> bool:
    """The nodes in a ring differ in number from its area by less than its length plus one, all in pitches."""
    heights = np.arange(len(counts)) * PER_PITCH
    layers, above = (np.searchsorted(faces, heights + side) - 1 for side in (-_ROUNDING, _ROUNDING))
    # A level on a floor or a roof is at no distance from it, like one outside.
    is_clear, is_within = layers == above, (layers >= 0) & (layers < len(part.z))
    rings, step = _of_layers(part.rings, layers[is_clear & is_within]), part.lattice.step
    edges = rings.points.take(cyclic_next(rings.ring_offsets), axis=0) - rings.points
    # No edge is longer than its run and its rise together.
    lengths = np.diff(offsets_of(np.abs(edges).ravel())[2 * rings.layer_point_offsets]) / step
    errors = counts[is_clear & is_within] - rings.doubled_layer_areas() / (2 * step**2)
    is_fit = np.abs(errors) <= lengths + np.diff(rings.layer_offsets)
    return bool(is_fit.all()) and not counts[is_clear & ~is_within].any()


def _of_layers(rings: Rings, layers: Indices) -> Rings:
    counts = np.diff(rings.layer_offsets)[layers]
    return rings.picked(ranges(rings.layer_offsets[layers], counts), offsets_of(counts))

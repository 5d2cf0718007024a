"""Builds the tree of some rings' edges on the device, batch by batch, and runs a search in it."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Flags, Indices, offsets_of, ranges, split_by_weight
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import SentRings
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.plan import Array, Kernel
from gpu_pipeline.runtime.recording import Downloads, Recording
from gpu_pipeline.stages import search

_FAN_BITS, _LEVELS, _TURNS_PER_WORK, _LISTED, _GIVEN_UP = map(
    search.RECORDS.constant, ("FAN_BITS", "LEVELS", "TURNS_PER_WORK", "LISTED", "GIVEN_UP")
)
_BATCH_LAYERS = 1 << 14
_FEW_THREADS = 1 << 14
_SPARE_PAIRS = 1 << 10


class Tree:
    """The tree of a batch of layers. The device numbers rings by `rows`, and their edges in that order."""

    def __init__(self, call: Call, sets: Sequence[RingSet], layers: range, orders: Sequence[Indices]) -> None:
        """`orders`, if there are any, have each set's rings layer by layer."""
        self._call, self.layers = call, layers
        self.sets = [rings.layers(layers.start, layers.stop) for rings in sets]
        spans = [rings.layer_offsets[[layers.start, layers.stop]] for rings in sets]
        self.rows = [np.arange(*span) for span in spans]
        """For each set, the numbers that the batch's rings have in all of it."""
        self._order: Indices | Literal["by set"] = "by set"
        if orders:
            self.rows = [order[rows] for order, rows in zip(orders, self.rows, strict=True)]
            shifts = offsets_of([len(rows) for rows in self.rows])[:-1] - [span[0] for span in spans]
            self._order = np.concatenate(
                [rows + shift for rows, shift in zip(self.rows, shifts, strict=True)]
            )
        self.edge_counts = [int(own.ring_offsets[-1]) for own in self.sets]
        self.given_up = np.zeros(len(layers), bool)

    def edges_of(self, first_set: RingSet) -> Indices | slice:
        """The numbers that the batch's edges of the first set have in all of it."""
        if isinstance(self._order, str):
            return slice(*first_set.layer_point_offsets[[self.layers.start, self.layers.stop]])
        return ranges(first_set.ring_offsets[self.rows[0]], first_set.ring_sizes[self.rows[0]])

    def answers(
        self,
        kernels: Sequence[Kernel],
        threads: int,
        count: int,
        uploads: dict[Array, NDArray[Any]],
        distance: int = 0,
    ) -> Downloads:
        """Runs a search that has `count` answers. They come back, and so do the runs if it is given any."""
        recording = self._recording(kernels, threads, count, uploads, distance=distance)
        recording.download(search.ANSWERS, count)
        if search.RUNS in uploads:
            recording.download(search.RUNS, len(uploads[search.RUNS]))
        return self._submit(recording)

    def pairs(
        self, kernels: Sequence[Kernel], uploads: dict[Array, NDArray[Any]], items: int, distance: int = 0
    ) -> Indices:
        """(2, n): what a search from every edge lists. Each is a number below `items`."""
        rings, edges = sum(map(len, self.rows)), sum(self.edge_counts)
        room, mask = 2 * rings + edges // 8 + _SPARE_PAIRS, (4 << rings.bit_length()) - 1
        for _ in range(2):
            recording = self._recording(
                kernels, edges, mask + 1, uploads, distance=distance, most_pairs=room, hash_mask=mask
            )
            recording.set_count(search.PAIR_COUNT, room)
            recording.download(search.PAIRS, room, trim=lambda taken: int(taken[search.TALLIES][_LISTED]))
            downloads = self._submit(recording)
            if (listed := int(downloads[search.TALLIES][_LISTED])) <= room:
                pairs = np.stack([downloads[search.PAIRS][name] for name in ("one", "other")], dtype=np.int64)
                if pairs.max(initial=0) >= items:
                    raise CorruptError
                return pairs
            # How often a pair is listed depends on timing.
            room = listed * 5 // 4
        raise TooLargeError

    def _recording(
        self,
        kernels: Sequence[Kernel],
        threads: int,
        answers: int,
        uploads: dict[Array, NDArray[Any]],
        **parameters: int,
    ) -> Recording:
        recording, count = Recording(), len(self.layers)
        slots = [own.ring_layers + number * count for number, own in enumerate(self.sets)]
        SentRings(recording, self.sets).send_table(recording, slots, self._order)
        offsets = offsets_of(np.concatenate([np.diff(own.layer_point_offsets) for own in self.sets]))
        nodes = ((int(offsets[-1]) >> _FAN_BITS + _LEVELS) + 1) << _LEVELS
        recording.set_count(search.NODE_COUNT, nodes)
        recording.set_count(search.BOX_COUNT, 2 * nodes)
        recording.set_count(search.SLOT_COUNT, len(offsets) + _GIVEN_UP)
        recording.set_count(search.QUERY_COUNT, threads)
        recording.set_count(search.ANSWER_COUNT, answers)
        most_work = self._call.gpu.sizer.batch_tests // _TURNS_PER_WORK
        recording.set_parameters(search.SEARCH, layers=count, nodes=nodes, most_work=most_work, **parameters)
        for array, data in {search.SLOT_OFFSETS: offsets.astype(np.uint32), **uploads}.items():
            recording.upload(array, data)
        recording.run("search", *search.BUILD, *kernels)
        recording.download(search.TALLIES, _GIVEN_UP + count)
        return recording

    def _submit(self, recording: Recording) -> Downloads:
        outcome = self._call.gpu.submit(self._call, recording)
        if not outcome.counts.consistent or outcome.counts.overflow:
            raise CorruptError
        self.given_up = outcome.downloads[search.TALLIES][_GIVEN_UP:] != 0
        return outcome.downloads


def search_layers(
    call: Call,
    sets: Sequence[RingSet],
    ask: Callable[[Tree], None],
    threads: Indices | int,
    wanted: Flags,
    orders: Sequence[Indices] = (),
) -> Flags:
    """Searches the wanted layers, and maybe others. Returns those that it gave up.

    `threads` are the offsets by layer of the search's threads, if those do not go by the edges.
    """
    offsets = np.sum([rings.layer_point_offsets for rings in sets], axis=0) + threads
    # A layer cannot be divided, and the first turns of its threads are free, so too many would take too long.
    is_heavy = np.diff(np.broadcast_to(threads, len(offsets))) > max(call.gpu.sizer.segments, _FEW_THREADS)
    left, wanted = wanted & is_heavy, wanted & ~is_heavy
    waiting = split_by_weight(offsets, call.gpu.sizer.segments, _BATCH_LAYERS)
    while waiting:
        call.cancel.raise_if_cancelled()
        layers = waiting.pop()
        if len(found := layers.start + np.flatnonzero(wanted[layers.start : layers.stop])) == 0:
            continue
        tree = Tree(call, sets, layers := range(found[0], found[-1] + 1), orders)
        try:
            ask(tree)
        except (CorruptError, TooLargeError) as error:
            if isinstance(error, TooLargeError) and len(layers) > 1:
                waiting += layers[: len(layers) // 2], layers[len(layers) // 2 :]
            else:
                left[layers.start : layers.stop] = True
        else:
            left[layers.start : layers.stop] = tree.given_up
    return left

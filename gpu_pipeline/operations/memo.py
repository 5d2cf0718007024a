"""Remembers the results of costly steps by what went into them, wherever on the bed that lies."""

import hashlib
from collections import OrderedDict
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import ranges, split_by_weight
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import SentRings
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.operations.measuring import ring_by_ring, shapes_of
from gpu_pipeline.runtime.errors import CorruptError
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages import fingerprint

_MOST_RESULTS = 1024
_POINTS_PER_CHUNK = 1 << 16

Words = NDArray[np.uint32]


class Memo:
    """Drops what was used longest ago, to stay within its bytes."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._results: OrderedDict[bytes, tuple[Any, int]] = OrderedDict()

    def get(self, key: bytes) -> Any:
        if key not in self._results:
            return None
        self._results.move_to_end(key)
        return self._results[key][0]

    def put(self, key: bytes, result: object, size: int) -> None:
        if size > self._most_bytes:
            return
        results = self._results
        results[key] = result, size
        while len(results) > _MOST_RESULTS or sum(held for _, held in results.values()) > self._most_bytes:
            results.popitem(last=False)

    def clear(self) -> None:
        self._results.clear()


def key_of(call: Call, facts: object, *arrays: NDArray[Any]) -> bytes:
    """`facts` count by their `repr`. So do the engine and the adapter, whose results differ a little."""
    made_by = call.engine, call.pipeline.adapter if call.pipeline else None
    key = hashlib.sha256(repr((facts, made_by, [one.shape for one in arrays])).encode())
    for array in arrays:
        key.update(np.ascontiguousarray(array).data)
    return key.digest()


def fingerprints_of(call: Call, rings: RingSet) -> NDArray[np.int64]:
    """(n, 3): each ring's hash, area and size, which are the same wherever it lies."""
    hashes = np.empty((rings.ring_count, 2), np.uint32)
    for rows, part in ring_by_ring(
        call, rings, partial(hashes_on_device, call), hashes_on_host, _POINTS_PER_CHUNK
    ):
        hashes[rows] = part
    return np.column_stack([hashes.view(np.int64), shapes_of(call, rings).doubled_areas, rings.ring_sizes])


def hashes_on_device(call: Call, rings: RingSet) -> Words:
    recording = Recording()
    SentRings(recording, [rings]).send_table(recording, [0])
    recording.upload(fingerprint.PRINTS, np.zeros(rings.ring_count, fingerprint.PRINTS.dtype))
    recording.run("measure", fingerprint.HASH)
    recording.download(fingerprint.PRINTS, rings.ring_count)
    outcome = call.gpu.submit(call, recording)
    prints = outcome.downloads[fingerprint.PRINTS]
    if not outcome.counts.consistent or not np.array_equal(prints["points"], rings.ring_sizes):
        raise CorruptError
    return np.column_stack([prints["first"], prints["second"]])


def hashes_on_host(rings: Rings) -> Words:
    """The twin of stages/fingerprint/hash.wgsl."""

    def of_run(run: range) -> Words:
        offsets = rings.ring_offsets[run.start : run.stop + 1]
        starts, sizes = offsets[:-1] - offsets[0], np.diff(offsets)
        points = rings.points[offsets[0] : offsets[-1]].view(np.uint32)
        x, y = (along - np.repeat(along[starts], sizes) for along in points.T)
        numbers = _scrambled(ranges(np.zeros_like(sizes), sizes).astype(np.uint32))
        hashes = (
            _scrambled(_scrambled(one + numbers + np.uint32(seed)) + other)
            for (one, other), seed in zip([(x, y), (y, x)], fingerprint.SEEDS, strict=True)
        )
        return np.column_stack([np.add.reduceat(one, starts, dtype=np.uint32) for one in hashes])

    runs = split_by_weight(rings.ring_offsets, _POINTS_PER_CHUNK, _POINTS_PER_CHUNK)
    return np.concatenate(map_threads(of_run, runs))


def _scrambled(words: Words) -> Words:
    """`scramble` of stages/common/records.wgsl, in place."""
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        words ^= words >> shift
        words *= np.uint32(factor)
    words ^= words >> 16
    return words

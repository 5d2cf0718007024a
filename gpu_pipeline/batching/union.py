"""Takes one batch of layers through the union: round after round until it settles, and then into rings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import offsets_of
from gpu_pipeline.batching.batch import Batch
from gpu_pipeline.batching.collector import Collector
from gpu_pipeline.batching.failures import Failure
from gpu_pipeline.runtime.errors import CorruptError
from gpu_pipeline.runtime.plan import Array
from gpu_pipeline.runtime.recording import Copy, Outcome, Recording
from gpu_pipeline.stages import bin, closure, events, pieces, rings
from gpu_pipeline.stages.common import LAYERS, PIECE_COUNT, PIECES, SEGMENT_COUNT, SEGMENTS

_STAGES = {
    "closure": closure.KERNELS,
    "bin": bin.KERNELS,
    "events": events.KERNELS,
    "pieces": pieces.KERNELS,
}


def unite_batch(batch: Batch, rule: str, collector: Collector) -> int:
    """Returns the number of layers finished."""
    first = _round(batch, batch.begin(), 0, rule)
    last = _settled(batch, first)
    unsettled = _unsettled(last)
    states = _make_rings(batch, collector, last)
    failed = (states["status"] != 0) | unsettled
    for number in np.flatnonzero(failed).tolist():
        status, place = int(states["status"][number]), tuple(states["place"][number].tolist())
        failure = Failure("unsettled", place) if unsettled[number] else Failure.of_status(status, place)
        collector.failures[batch.layers[number]] = failure
    offsets = batch.outlines.offsets[batch.layers.start : batch.layers.stop + 1]
    batch.job.counts.update(
        segments=max(0, first.counts[SEGMENT_COUNT] - int(np.diff(offsets)[failed].sum())),
        crossings=first.counts[events.CROSSING_COUNT],
        pieces=last.counts[PIECE_COUNT],
    )
    return int(np.count_nonzero(~failed))


def _round(batch: Batch, recording: Recording, round_number: int, rule: str) -> Outcome:
    batch.prepare_round(recording, round_number, rule)
    for stage, kernels in _STAGES.items():
        recording.run("settle" if round_number else stage, *kernels)
    return batch.submit(recording)


def _settled(batch: Batch, outcome: Outcome) -> Outcome:
    for round_number in range(1, batch.job.gpu.tuning.settling_rounds + 1):
        if not _unsettled(outcome).any():
            break
        batch.job.cancel.raise_if_cancelled()
        recording = Recording()
        recording.carry(PIECES, LAYERS)
        recording.set_count(SEGMENT_COUNT, outcome.counts[PIECE_COUNT])
        recording.run("settle", Copy(PIECES, SEGMENTS, outcome.counts[PIECE_COUNT]))
        outcome = _round(batch, recording, round_number, "positive")
    return outcome


def _unsettled(outcome: Outcome) -> NDArray[np.bool_]:
    states = outcome.downloads[LAYERS]
    return (states["rounded"] != 0) & (states["status"] == 0)


def _make_rings(batch: Batch, collector: Collector, settled: Outcome) -> NDArray[Any]:
    piece_count = settled.counts[PIECE_COUNT]
    layer_pieces, first_pieces = (settled.downloads[LAYERS][name] for name in ("piece_count", "first_piece"))
    if not np.array_equal(offsets_of(layer_pieces), np.append(first_pieces, piece_count)):
        raise CorruptError
    recording = Recording()
    rings.record(recording, piece_count, int(layer_pieces.max()))
    recording.download(
        rings.RING_STARTS,
        piece_count // rings.LEAST_RING_POINTS + 1,
        trim=lambda taken: _ring_count(taken) + 1,
    )
    recording.download(
        rings.POINTS, piece_count, trim=rings.POINT_COUNT, into=collector.room_for(piece_count)
    )
    outcome = batch.submit(recording)

    states, points = outcome.downloads[LAYERS], outcome.counts[rings.POINT_COUNT]
    ring_count = _ring_count(outcome.downloads)
    offsets = outcome.downloads[rings.RING_STARTS] if piece_count else np.zeros(1, np.uint32)
    sizes = np.diff(offsets.astype(np.int64))
    if (len(sizes), offsets[0], offsets[-1]) != (ring_count, 0, points) or (
        sizes < rings.LEAST_RING_POINTS
    ).any():
        raise CorruptError
    collector.add(batch.layers, states["ring_count"], offsets[:-1], points)
    return states


def _ring_count(downloads: dict[Array, NDArray[Any]]) -> int:
    return int(downloads[LAYERS]["ring_count"].sum(dtype=np.int64))

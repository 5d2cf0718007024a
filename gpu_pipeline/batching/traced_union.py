"""Takes one layer through the union's own kernels, with a trip for each round, and reads their arrays back.

Every trip starts from what the last one brought back. So a round that fails can be run again, a stage at a
time, to find the stage at fault.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of, owners_of
from gpu_pipeline.batching.batch import Batch
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.device_cut import DeviceCut
from gpu_pipeline.batching.failures import Failure
from gpu_pipeline.batching.outlines import DeviceOutlines
from gpu_pipeline.cpu.chains import has_length
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings, Segments
from gpu_pipeline.model.trace import BRIDGE, Cells, Events, Halt, Round, Stretches
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.plan import Count
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.stages import bin, closure, cut, events, pieces, rings, settle
from gpu_pipeline.stages.common import LAYERS, PIECE_COUNT, PIECES, ROUND, SEGMENT_COUNT, SEGMENTS, array_of

_STAGES = {
    "closure": (closure.BEGIN, *closure.KERNELS),
    "bin": bin.KERNELS,
    "events": events.KERNELS,
    "pieces": (*pieces.KERNELS, settle.DECIDE),
}
_BY_NAME = {array.name: array for kernel in pieces.KERNELS for array in kernel.arrays}
_STRETCH_OFFSETS, _PIECE_OFFSETS = _BY_NAME["stretch_offsets"], _BY_NAME["piece_offsets"]
_READ = {
    "bin": (bin.ROWS, bin.CELLS),
    "events": (events.STOPS, events.CHANGES, events.COVERS),
    "pieces": (_STRETCH_OFFSETS, _PIECE_OFFSETS, PIECES),
}
# For each segment. A slice learns from batch to batch, whereas here too little room always costs a trip.
_ROOM = {
    bin.SPAN_COUNT: 2.5,
    bin.CELL_COUNT: 6,
    bin.ENTRY_COUNT: 3,
    events.EVENT_COUNT: 0.5,
    PIECE_COUNT: 1.5,
}
_SPARE_ROOM = 1024

# Until the cut's last kernel, a segment holds its triangle and its marks. A copy keeps those.
_ASSIGNED = array_of("Segment", "assigned", SEGMENT_COUNT)
_KEEP_ASSIGNED = settle.FEED_BACK.rebound(pieces=SEGMENTS, segments=_ASSIGNED)


class Traced(NamedTuple):
    rounds: tuple[Round, ...]
    halt: Halt | None
    rings: Rings | None


def traced_segments(
    call: Call, grid: Grid, outlines: DeviceOutlines
) -> tuple[Segments, Indices | None] | Halt:
    """One layer's segments that have a length, and for a cut the triangle of each."""
    is_cut = isinstance(outlines, DeviceCut)

    def record(batch: Batch) -> Recording:
        recording = batch.begin()
        if is_cut:
            recording.commands.insert(-1, ("cut", _KEEP_ASSIGNED))
        recording.make_room(SEGMENT_COUNT, room.get(SEGMENT_COUNT, 0))
        recording.cap(SEGMENT_COUNT, recording.room[SEGMENT_COUNT])
        for array in (SEGMENTS, _ASSIGNED)[: 1 + is_cut]:
            recording.download(array, recording.room[SEGMENT_COUNT], trim=SEGMENT_COUNT)
        return recording

    room: dict[Count, int] = {}
    outcome = _trip(Batch(call, outlines, range(1), room), record)
    if isinstance(outcome, Failure):
        return Halt("cut" if is_cut else "move edges", 0, outcome.explained(grid))
    segments = _ends(outcome.downloads[SEGMENTS])
    kept = has_length(segments)
    if not is_cut:
        return segments[kept], None
    assigned = outcome.downloads[_ASSIGNED][kept]
    triangles = assigned["start"][:, 0].astype(np.int64)
    return segments[kept], np.where(assigned["layer"] & cut.FINISHED, BRIDGE, triangles)


def traced_union(call: Call, grid: Grid, segments: Segments, rule: str) -> Traced:
    """The segments must each have a length."""
    rounds: list[Round] = []
    origins, state = np.arange(len(segments)), np.zeros(1, LAYERS.dtype)
    if len(segments) == 0:
        return Traced((_empty_round(segments),), None, Rings.empty(1))

    def halted(stage: str, failure: Failure) -> Traced:
        return Traced(
            tuple(rounds), Halt(stage, len(rounds) - 1, failure.explained(grid, rounds[0].segments)), None
        )

    while True:
        trips = _RoundTrips(call, segments, state, rule, len(rounds))
        outcome = trips.through("pieces")
        if failure := _failure_of(outcome):
            stage, failure, reached = trips.up_to_failure(origins, failure)
            rounds.append(reached)
            return halted(stage, failure)
        assert isinstance(outcome, Outcome)
        stretches, state = _stretches(outcome, segments), outcome.downloads[LAYERS]
        made = _ends(outcome.downloads[PIECES][: outcome.counts.first[PIECE_COUNT]])
        rounds.append(Round(segments, origins, _cells(outcome), _events(outcome), stretches, made))
        segments, origins = made, origins[stretches.segments[stretches.kept]]
        if not outcome.counts.last[SEGMENT_COUNT]:
            break
    if state["unsettled"][0]:
        return halted("settle", Failure.of_layer(state[0]))
    linked = _linked(call, segments, state) if len(segments) else Rings.empty(1)
    return halted("rings", linked) if isinstance(linked, Failure) else Traced(tuple(rounds), None, linked)


class _Given(DeviceOutlines):
    def __init__(self, segments: Segments) -> None:
        self.records = np.zeros(len(segments), SEGMENTS.dtype)
        self.records["start"], self.records["end"] = segments.swapaxes(0, 1)
        self.offsets = np.array([0, len(segments)])

    def record(self, recording: Recording, layers: range) -> None:
        recording.set_count(SEGMENT_COUNT, len(self.records))
        recording.upload(SEGMENTS, self.records)


class _RoundTrips:
    def __init__(self, call: Call, segments: Segments, state: np.ndarray, rule: str, number: int) -> None:
        """`state` is the layer's record, as the round before left it."""
        self._call, self._segments, self._given = call, segments, _Given(segments)
        self._state, self._rule, self._number = state, rule, number

    def through(self, last: str, *, is_generous: bool = True) -> Outcome | Failure:
        stages = list(_STAGES)[: list(_STAGES).index(last) + 1]

        def record(batch: Batch) -> Recording:
            recording = Recording()
            recording.upload(LAYERS, self._state)
            self._given.record(recording, batch.layers)
            recording.set_count(ROUND, self._number)
            batch.prepare_rounds(recording, self._rule)
            for stage in stages:
                recording.run(stage, *_STAGES[stage])
                for array in _READ.get(stage, ()):
                    # No more can be read back than there is room for, and a scan's total comes last.
                    recording.cap(array.count, recording.room[array.count])
                    recording.download(array, recording.room[array.count] + 1)
            return recording

        room: dict[Count, int] = {}
        if is_generous:
            room = {count: int(share * len(self._segments)) + _SPARE_ROOM for count, share in _ROOM.items()}
        outcome = _trip(Batch(self._call, self._given, range(1), room), record)
        is_too_large = isinstance(outcome, Failure) and outcome.kind == "capacity"
        return self.through(last, is_generous=False) if is_too_large and is_generous else outcome

    def up_to_failure(self, origins: Indices, failure: Failure) -> tuple[str, Failure, Round]:
        """The first stage that fails, why, and what the device had by then. The whole round has failed."""
        cells = found = None
        *earlier, last = _STAGES
        for stage in earlier:
            outcome = self.through(stage)
            if stage == "bin" and isinstance(outcome, Outcome):
                cells = _cells(outcome)
            if own := _failure_of(outcome):
                return stage, own, Round(self._segments, origins, cells)
            if stage == "events" and isinstance(outcome, Outcome):
                found = _events(outcome)
        return last, failure, Round(self._segments, origins, cells, found)


def _linked(call: Call, boundary: Segments, state: np.ndarray) -> Rings | Failure:
    given, count, runs = _Given(boundary), len(boundary), rings.runs_of(len(boundary))

    def record(_: Batch) -> Recording:
        recording = Recording()
        recording.upload(LAYERS, state)
        recording.upload(PIECES, given.records)
        recording.set_count(PIECE_COUNT, count)
        recording.set_count(rings.RUN_COUNT, runs)
        recording.make_room(rings.POINT_COUNT, count)
        recording.run("rings", *rings.kernels_for(runs))
        recording.download(rings.RING_STARTS, count // rings.LEAST_RING_POINTS + 1)
        recording.download(rings.POINTS, count, trim=rings.POINT_COUNT)
        return recording

    outcome = _trip(Batch(call, given, range(1), {}), record)
    if failure := _failure_of(outcome):
        return failure
    assert isinstance(outcome, Outcome)
    ring_count, points = int(outcome.downloads[LAYERS]["ring_count"][0]), outcome.downloads[rings.POINTS]
    offsets = outcome.downloads[rings.RING_STARTS][: ring_count + 1].astype(np.int64)
    if (offsets[0], offsets[-1]) != (0, len(points)) or (np.diff(offsets) < rings.LEAST_RING_POINTS).any():
        return Failure("self-check")
    return Rings(points, offsets, np.array([0, ring_count]))


def _trip(batch: Batch, record: Callable[[Batch], Recording]) -> Outcome | Failure:
    """Runs a recording, again and again while its buffers grow."""
    outcomes = []

    def attempt(batch: Batch) -> int:
        outcomes.append(batch.submit(record(batch)))
        return 1

    batch.call.cancel.raise_if_cancelled()
    try:
        batch.run(attempt)
    except TooLargeError as error:
        return Failure.of_memory(error)
    except CorruptError:
        return Failure("self-check")
    return outcomes[0]


def _failure_of(outcome: Outcome | Failure) -> Failure | None:
    if isinstance(outcome, Failure):
        return outcome
    state = outcome.downloads[LAYERS][0].copy()
    # A round that stops short has not yet cleared this mark of the round before.
    state["unsettled"] = 0
    return Failure.of_layer(state) if state["status"] else None


def _ends(records: np.ndarray) -> Segments:
    return np.stack([records["start"], records["end"]], axis=1)


def _cells(outcome: Outcome) -> Cells:
    rows = outcome.downloads[bin.ROWS][: outcome.counts.first[bin.ROW_COUNT]]
    offsets = offsets_of(rows["columns"])
    owners = owners_of(offsets)
    sizes = (1 << np.stack([rows["column_shift"], rows["row_shift"]], axis=1).astype(np.int64))[owners]
    lows = rows["origin"].astype(np.int64)[owners]
    lows[:, 0] += (np.arange(len(owners)) - offsets[owners]) * sizes[:, 0]
    loads = np.diff(outcome.downloads[bin.CELLS]["members"][: len(owners) + 1]).astype(np.int64)
    return Cells(np.stack([lows, lows + sizes], axis=1), loads)


def _events(outcome: Outcome) -> Events:
    """A crossing makes a stop on both of its segments, and is counted on one. Any other stop is a touch."""
    stops = outcome.downloads[events.STOPS][: outcome.counts.first[events.EVENT_COUNT]]
    counted = np.diff(outcome.downloads[events.CHANGES]["crossings"][: len(stops) + 1])
    x, y = stops["point"].T.astype(np.int64)
    keys = (x << 32) + 2 * y + stops["rounded"]
    _, firsts, rows, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    crossings = np.bincount(rows, counted, len(firsts)).astype(np.int64)
    return Events(stops["point"][firsts], crossings, sizes - 2 * crossings, stops["rounded"][firsts] != 0)


def _stretches(outcome: Outcome, segments: Segments) -> Stretches:
    """The device keeps each segment's first cover, and the running sum of the changes at all stops."""
    taken, count = outcome.downloads, outcome.counts.first[pieces.STRETCH_COUNT]
    offsets = taken[_STRETCH_OFFSETS][: len(segments) + 1].astype(np.int64)
    owners = owners_of(offsets)
    first_stops, next_stops = offsets[owners] - owners, np.arange(count) - owners

    def cover(name: str) -> NDArray[np.int32]:
        changes = taken[events.CHANGES][name]
        return np.asarray(taken[events.COVERS][name][owners] + changes[next_stops] - changes[first_stops])

    ends = np.stack([taken[events.STOPS]["point"][at] for at in (next_stops - 1, next_stops)], axis=1)
    ends[offsets[:-1], 0], ends[offsets[1:] - 1, 1] = segments.swapaxes(0, 1)
    left, kept = cover("left"), np.diff(taken[_PIECE_OFFSETS][: count + 1]) != 0
    real = has_length(ends)
    return Stretches(ends[real], owners[real], left[real], (left - cover("stacked"))[real], kept[real])


def _empty_round(segments: Segments) -> Round:
    none, windings, marks = np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0, bool)
    return Round(
        segments,
        none,
        Cells(segments.astype(np.int64), none),
        Events(segments[:, 0], none, none, marks),
        Stretches(segments, none, windings, windings, marks),
        segments,
    )

"""Finds on the device the new cells that are out of reach of firm material, a run of layers at a time."""

import numpy as np

from gpu_pipeline.arrays.ragged import Indices, owners_of
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_set import RingSet
from gpu_pipeline.batching.ring_transfers import SentRings
from gpu_pipeline.geometry.bitmaps import Bits, takes_corners
from gpu_pipeline.geometry.firmness import SweepPlan
from gpu_pipeline.runtime.errors import CorruptError, TooLargeError
from gpu_pipeline.runtime.plan import Count
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages import reach as stage
from gpu_pipeline.stages.common import LAYER_COUNT

# These keep loops within 4,096 turns, arrays within what any adapter binds, and passes within their timers.
_MOST_LAYERS, _MOST_WORDS, _MOST_TURNS = 2048, 1 << 24, 4096
# What takes as long as uniting one segment.
_POINTS_PER_SEGMENT, _CROSSINGS_PER_SEGMENT, _WORDS_PER_SEGMENT, _STEPS_PER_SEGMENT = 3, 16, 32, 128
# Dispatches come in multiples of this, so that batches share their programs.
_TURNS_AT_ONCE = 16
# First guesses at the words that are not all firm, and that have cells out of reach, as one in so many.
_SOFT_SHARE, _FAR_SHARE, _LEAST_ROOM = 16, 128, 1 << 14


def fitting_layers(call: Call, plan: SweepPlan, rings: RingSet, start: int) -> int:
    """How many layers a batch from this one should have."""
    segments, size = call.gpu.sizer.segments, 2 * plan.raster.rows * plan.raster.words
    points, turns = rings.layer_point_offsets[start:], plan.turns[start:]
    return min(
        _MOST_LAYERS,
        min(_MOST_WORDS, _WORDS_PER_SEGMENT * segments) // size,
        int(points.searchsorted(points[0] + _POINTS_PER_SEGMENT * segments)),
        int(turns.searchsorted(turns[0] + min(_MOST_TURNS, _WORDS_PER_SEGMENT * segments // size * 2))),
    )


def far_words_on_device(
    call: Call, plan: SweepPlan, layers: range, rings: RingSet, state: Bits
) -> tuple[Indices, Bits]:
    """As `cpu.reach.far_words`, but a word may come twice. If it raises, `state` is as it was."""
    size, segments, turns = 2 * state[0].size, call.gpu.sizer.segments, _turns(plan, layers)
    room = {
        stage.CROSSED_COUNT: _CROSSINGS_PER_SEGMENT * segments,
        stage.SOFT_COUNT: _LEAST_ROOM + size * len(layers) // _SOFT_SHARE,
        stage.FAR_COUNT: _LEAST_ROOM + size * len(layers) // _FAR_SHARE,
    }
    for _ in room:
        outcome = call.gpu.submit(call, _recording(plan, layers, rings, state, turns, room))
        overflow = outcome.counts.overflow
        if not outcome.counts.consistent:
            raise CorruptError
        if not overflow:
            break
        steps = overflow.get(stage.SOFT_COUNT, 0) * plan.reach
        if stage.CROSSED_COUNT in overflow or steps > _STEPS_PER_SEGMENT * segments:
            raise TooLargeError
        room |= overflow
        call.cancel.raise_if_cancelled()

    after, far = outcome.downloads[stage.STATE].reshape(-1, size), outcome.downloads[stage.FAR]
    words = far["word"].astype(np.int64)
    is_rising = (np.diff(words, prepend=size - 1, append=size * len(layers)) > 0).all()
    if overflow or not is_rising or (after[stage.NEXT_TURN] != len(turns)).any():
        raise CorruptError
    planes = state.reshape(len(state), -1).view(np.uint32)
    planes[0], planes[1:] = after[len(turns) % 2], after[stage.STOOD : stage.NEXT_TURN]
    return words >> 1, far["bits"].astype(np.uint64) << (32 * (words & 1)).astype(np.uint64)


def _turns(plan: SweepPlan, layers: range) -> np.ndarray:
    """The first layer has had its steps, so its turn only passes on what is firm."""
    offsets = plan.turns[layers.start + 1 : layers.stop + 1]
    turns = np.zeros(offsets[-1] - offsets[0] + 1, stage.TURNS.dtype)
    steps = range(offsets[0], offsets[-1])
    turns["growth"] = [stage.STILL, *(stage.CORNERS if takes_corners(one) else stage.SIDES for one in steps)]
    turns["first"][1:] = owners_of(offsets) + 1
    turns["stop"] = np.append(turns["first"][1:], len(layers))
    return turns


def _recording(
    plan: SweepPlan, layers: range, rings: RingSet, state: Bits, turns: np.ndarray, room: dict[Count, int]
) -> Recording:
    raster, recording, tips = plan.raster, Recording(), plan.tips_in(layers)
    planes = state.reshape(len(state), -1).view(np.uint32)
    width, size = 2 * raster.words, planes.shape[1]
    SentRings(recording, [rings]).send_table(recording, [0])
    for count, value in {
        LAYER_COUNT: len(layers),
        stage.WORD_COUNT: size * len(layers),
        stage.STRIP_COUNT: width * len(layers),
        stage.PLANE_COUNT: size,
        stage.STATE_COUNT: size * (stage.NEXT_TURN + 1),
        stage.TURN_COUNT: len(turns),
        stage.TIP_COUNT: len(tips),
    }.items():
        recording.set_count(count, value)
    for count, most in room.items():
        recording.make_room(count, most)
        recording.cap(count, most)
    x, y = raster.corner
    recording.set_parameters(
        stage.BITMAPS,
        corner_x=x,
        corner_y=y,
        step=raster.step,
        width=width,
        size=size,
        layers=len(layers),
        turns=len(turns),
    )
    recording.upload(stage.STATE, planes[0])
    recording.upload(stage.STATE, planes[1:].ravel(), stage.STOOD * size)
    recording.upload(stage.STATE, np.zeros(size, np.uint32), stage.NEXT_TURN * size)
    recording.upload(stage.TURNS, turns)
    ends_stage = np.append(0, plan.ends_stage[layers.start + 1 : layers.stop])
    recording.upload(stage.ENDS_STAGE, ends_stage.astype(np.uint32))
    if len(tips):
        recording.upload(stage.TIPS, tips.astype(np.uint32).ravel().view(stage.TIPS.dtype))

    sweeps = [stage.SWEEP] * (len(turns) + -len(turns) % _TURNS_AT_ONCE)
    recording.run("reach", *stage.DRAW, *sweeps, *stage.LIST_SOFT)
    for turn in range(plan.reach):
        recording.run("reach", *(stage.WIDEN_BY_CORNERS if takes_corners(turn) else stage.WIDEN_BY_SIDES))
    recording.run("reach", *stage.LIST_FAR)
    recording.download(stage.STATE, recording.known[stage.STATE_COUNT])
    recording.download(stage.FAR, room[stage.FAR_COUNT], trim=stage.FAR_COUNT)
    return recording

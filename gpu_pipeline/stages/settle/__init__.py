"""Settling: the device decides whether a round's pieces need another round, or can be made into rings."""

from gpu_pipeline.runtime.plan import Kernel
from gpu_pipeline.stages.common import (
    BATCH,
    LAYER_COUNT,
    LAYERS,
    PIECE_COUNT,
    PIECES,
    ROUND,
    SEGMENT_COUNT,
    SEGMENTS,
    publisher,
)
from gpu_pipeline.stages.rings import RUN_COUNT

DECIDE = publisher(
    "stages/settle/decide.wgsl",
    (ROUND, SEGMENT_COUNT, PIECE_COUNT, RUN_COUNT),
    [BATCH],
    [LAYERS],
    layers=LAYER_COUNT,
    rounds=ROUND,
    segments=SEGMENT_COUNT,
    pieces=PIECE_COUNT,
    runs=RUN_COUNT,
)
FEED_BACK = Kernel("stages/settle/feed_back.wgsl", SEGMENT_COUNT, [SEGMENT_COUNT, PIECES], [SEGMENTS])

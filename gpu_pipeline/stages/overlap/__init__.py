"""Overlap: the first half of a union, which shows for most rings that they reach into another region."""

from gpu_pipeline.runtime.plan import Kernel
from gpu_pipeline.runtime.scan import clear_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages import closure, events
from gpu_pipeline.stages.common import SEGMENT_COUNT, SEGMENTS, array_of
from gpu_pipeline.stages.edges import RING_COUNT, RING_OFFSETS, SOURCE_COUNT, SOURCE_RINGS, SOURCES

MARKS = array_of("u32", "marks", RING_COUNT)
CONFIRMED = WgslSource(["stages/overlap/mark.wgsl"]).constant("CONFIRMED")
EMIT = Kernel("stages/overlap/emit.wgsl", SOURCE_COUNT, SOURCES, [SEGMENTS])
KERNELS = (
    clear_plan(MARKS),
    Kernel(
        "stages/overlap/mark.wgsl",
        SEGMENT_COUNT,
        [SEGMENT_COUNT, RING_COUNT, SOURCE_RINGS, RING_OFFSETS, SEGMENTS, events.COVERS, closure.GRIDS],
        [MARKS],
    ),
)

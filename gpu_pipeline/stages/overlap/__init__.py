"""Overlap: the first half of a union, which shows for most rings that they reach into another region."""

from gpu_pipeline.runtime.plan import Kernel
from gpu_pipeline.runtime.scan import clear_plan
from gpu_pipeline.runtime.wgsl import Shader
from gpu_pipeline.stages import closure, events
from gpu_pipeline.stages.common import array_of
from gpu_pipeline.stages.edges import RING_COUNT, SOURCE_COUNT, SOURCES

MARKS = array_of("u32", "marks", RING_COUNT)
CONFIRMED = Shader(["stages/overlap/mark.wgsl"]).constant("CONFIRMED")
KERNELS = (
    clear_plan(MARKS),
    Kernel("stages/overlap/mark.wgsl", SOURCE_COUNT, [*SOURCES, events.COVERS, closure.GRIDS], [MARKS]),
)

"""Makes segments of the edges of finished rings."""

from gpu_pipeline.runtime.plan import Array, Count, Kernel
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.common import PIECES, SEGMENTS, array_of

SOURCE_COUNT = Count("source_count")
SENT_COUNT = Count("sent_count")
"""The rings' points, and any others that lay between them in the device cache."""
RING_COUNT = Count("ring_count")
# The source points are no longer needed by the time that a union has pieces.
SOURCE_POINTS = array_of("vec2i", "source_points", SENT_COUNT, shares=PIECES)
SOURCE_RINGS = Array(
    "source_rings", WgslSource(["stages/edges/records.wgsl"]).dtype("SourceRing"), RING_COUNT
)
RING_OFFSETS = array_of("u32", "owner_offsets", RING_COUNT)
SOURCES = (SOURCE_COUNT, RING_COUNT, SOURCE_POINTS, SOURCE_RINGS, RING_OFFSETS)
"""What a kernel that includes rings.wgsl reads."""

GATHERED_POINTS = array_of("vec2i", "gathered_points", SOURCE_COUNT, shares=SEGMENTS)
GATHER = Kernel("stages/edges/gather.wgsl", SOURCE_COUNT, SOURCES, [GATHERED_POINTS])
KERNELS = (Kernel("stages/edges/emit.wgsl", SOURCE_COUNT, SOURCES, [SEGMENTS]),)

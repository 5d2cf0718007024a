"""Measures a union's rings in the recording that makes them, which saves whatever comes next a trip."""

from dataclasses import replace

from gpu_pipeline.runtime.plan import Count, Kernel
from gpu_pipeline.stages import edges, nesting
from gpu_pipeline.stages.common import PIECE_COUNT, publisher
from gpu_pipeline.stages.rings import POINT_COUNT, POINTS, RING_SIZES, RING_STARTS

RING_COUNT, EDGE_COUNT = Count("measured_rings"), Count("measured_edges")
SHAPES = replace(nesting.SHAPES, count=RING_COUNT)
_RINGS = replace(edges.SOURCE_RINGS, count=RING_COUNT)
_BEGIN, _MEASURE = (
    kernel.rebound(
        ring_count=RING_COUNT,
        source_count=EDGE_COUNT,
        source_points=POINTS,
        source_rings=_RINGS,
        owner_offsets=RING_STARTS,
        shapes=SHAPES,
    )
    for kernel in nesting.MEASURE
)

KERNELS = (
    publisher(
        "stages/shapes/count.wgsl",
        (RING_COUNT, EDGE_COUNT),
        [RING_SIZES],
        pieces=PIECE_COUNT,
        points=POINT_COUNT,
        rings=RING_COUNT,
        edges=EDGE_COUNT,
    ),
    Kernel("stages/shapes/list.wgsl", RING_COUNT, [RING_COUNT, RING_STARTS], [_RINGS]),
    replace(_BEGIN, over=RING_COUNT),
    replace(_MEASURE, over=EDGE_COUNT),
)

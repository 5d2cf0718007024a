"""The closure check. The same pass over the segments measures each layer for its grid."""

from gpu_pipeline.runtime.plan import Kernel
from gpu_pipeline.stages.common import LAYER_COUNT, LAYERS, ROUND, SEGMENT_COUNT, SEGMENTS, array_of

_MEASURES = array_of("Measures", "measures", LAYER_COUNT)
GRIDS = array_of("LayerGrid", "grids", LAYER_COUNT)
ROW_OFFSETS = array_of("u32", "row_offsets", LAYER_COUNT)

BEGIN = Kernel("stages/closure/begin.wgsl", LAYER_COUNT, [LAYER_COUNT], [_MEASURES])
KERNELS = (
    Kernel(
        "stages/closure/measure.wgsl", SEGMENT_COUNT, [SEGMENT_COUNT, SEGMENTS], [_MEASURES], by_tile=True
    ),
    Kernel(
        "stages/closure/judge.wgsl",
        LAYER_COUNT,
        [ROUND, LAYER_COUNT],
        [_MEASURES, LAYERS, GRIDS, ROW_OFFSETS],
    ),
)

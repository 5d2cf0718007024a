"""Sequels: shows for most polygons that they overlap just one polygon of a neighbouring layer."""

from gpu_pipeline.runtime.plan import Array, Count, Kernel
from gpu_pipeline.runtime.scan import clear_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.common import LAYER_COUNT, array_of
from gpu_pipeline.stages.edges import SOURCE_COUNT, SOURCES

_RECORDS = WgslSource(["stages/sequels/records.wgsl"])

RASTER_COUNT, SIDE_COUNT, WORD_COUNT = Count("raster_count"), Count("side_count"), Count("raster_word_count")
RASTERS = Array("rasters", _RECORDS.dtype("Raster"), RASTER_COUNT)
LAYER_RASTERS = array_of("u32", "layer_rasters", LAYER_COUNT)
WORDS = array_of("u32", "words", WORD_COUNT)
SIDES = Array("sides", _RECORDS.dtype("Side"), SIDE_COUNT)

KERNELS = (
    clear_plan(WORDS),
    Kernel("stages/sequels/draw.wgsl", SOURCE_COUNT, [*SOURCES, RASTERS], [WORDS]),
    Kernel("stages/sequels/fill.wgsl", RASTER_COUNT, [RASTER_COUNT, RASTERS], [WORDS]),
    Kernel("stages/sequels/touch.wgsl", SOURCE_COUNT, [*SOURCES, RASTERS, LAYER_RASTERS, WORDS], [SIDES]),
    Kernel("stages/sequels/confirm.wgsl", SIDE_COUNT, [SIDE_COUNT, RASTERS, WORDS], [SIDES]),
)

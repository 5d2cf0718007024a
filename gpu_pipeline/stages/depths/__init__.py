"""Depths: how far each node of a lattice lies beyond a solid's wall, and the cells at the cavity's side."""

from gpu_pipeline.runtime.plan import Array, Count, Kernel, Parameters
from gpu_pipeline.runtime.scan import clear_plan, scan_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.common import LAYER_COUNT, array_of
from gpu_pipeline.stages.contours import CELL_COUNT, CELL_DEPTHS, CELL_NODES
from gpu_pipeline.stages.edges import SOURCE_COUNT, SOURCES

_RECORDS = WgslSource(["stages/depths/records.wgsl"])
FRAGMENT_PITCHES, FILM_DEPTH = map(_RECORDS.constant, ("FRAGMENT_PITCHES", "FILM_DEPTH"))
SLAB = Parameters("slab", _RECORDS.dtype("Slab"))

LEVEL_COUNT, NODE_COUNT = Count("slab_level_count"), Count("node_count")
FRAGMENT_COUNT, SPREAD_COUNT = Count("slab_fragment_count"), Count("spread_count")
ROW_COUNT, WORD_COUNT = Count("slab_row_count"), Count("slab_word_count")

LAYERS = Array("slab_layers", _RECORDS.dtype("SlabLayer"), LAYER_COUNT)
PASSES = array_of("i32", "passes", LAYER_COUNT)
LEVEL_LAYERS = array_of("i32", "level_layers", LEVEL_COUNT)
TALLIES = Array("tallies", _RECORDS.dtype("Tally"), LEVEL_COUNT)
SOLID = array_of("u32", "solid", WORD_COUNT)
NEARNESS = array_of("u32", "nearness", NODE_COUNT)
DEPTHS = array_of("i32", "depths", NODE_COUNT)
_FRAGMENT_OFFSETS = array_of("u32", "fragment_offsets", SOURCE_COUNT)
_FRAGMENTS = array_of("Segment", "slab_fragments", FRAGMENT_COUNT)
_CELL_OFFSETS = array_of("u32", "cell_offsets", NODE_COUNT)

KERNELS = (
    clear_plan(SOLID),
    clear_plan(NEARNESS),
    Kernel("stages/depths/count_fragments.wgsl", SOURCE_COUNT, [*SOURCES, SLAB], [_FRAGMENT_OFFSETS, PASSES]),
    *scan_plan(_FRAGMENT_OFFSETS, FRAGMENT_COUNT),
    Kernel(
        "stages/depths/fragments.wgsl",
        FRAGMENT_COUNT,
        [*SOURCES, SLAB, FRAGMENT_COUNT, _FRAGMENT_OFFSETS],
        [_FRAGMENTS, SOLID],
    ),
    Kernel("stages/depths/fill.wgsl", ROW_COUNT, [SLAB, ROW_COUNT], [SOLID]),
    Kernel(
        "stages/depths/spread.wgsl",
        SPREAD_COUNT,
        [SLAB, SPREAD_COUNT, FRAGMENT_COUNT, _FRAGMENTS, LAYERS, SOLID],
        [NEARNESS],
    ),
    Kernel(
        "stages/depths/finish.wgsl",
        NODE_COUNT,
        [SLAB, NODE_COUNT, LAYERS, LEVEL_LAYERS, SOLID, NEARNESS],
        [DEPTHS],
    ),
    Kernel("stages/depths/survey.wgsl", NODE_COUNT, [SLAB, NODE_COUNT, DEPTHS], [_CELL_OFFSETS, TALLIES]),
    *scan_plan(_CELL_OFFSETS, CELL_COUNT),
    Kernel(
        "stages/depths/keep.wgsl",
        NODE_COUNT,
        [SLAB, NODE_COUNT, DEPTHS, _CELL_OFFSETS],
        [CELL_NODES, CELL_DEPTHS],
    ),
)

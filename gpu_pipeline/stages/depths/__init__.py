"""Depths: how far each node of a lattice lies beyond the wall of a solid that is hollowed."""

from gpu_pipeline.runtime.plan import Array, Count, Kernel, Parameters
from gpu_pipeline.runtime.scan import clear_plan
from gpu_pipeline.runtime.wgsl import WgslSource
from gpu_pipeline.stages.common import array_of

_RECORDS = WgslSource(["stages/depths/records.wgsl"])
FRAGMENT_PITCHES = _RECORDS.constant("FRAGMENT_PITCHES")
SLAB = Parameters("slab", _RECORDS.dtype("Slab"))

POINT_COUNT, RING_COUNT = Count("slab_point_count"), Count("slab_ring_count")
LAYER_COUNT, LEVEL_COUNT = Count("slab_layer_count"), Count("slab_level_count")
FRAGMENT_COUNT, SPREAD_COUNT = Count("slab_fragment_count"), Count("spread_count")
ROW_COUNT, WORD_COUNT = Count("slab_row_count"), Count("slab_word_count")
NODE_COUNT, PAIR_COUNT = Count("node_count"), Count("node_pair_count")

POINTS = array_of("vec2i", "slab_points", POINT_COUNT)
FRAGMENT_OFFSETS = array_of("u32", "fragment_offsets", POINT_COUNT)
RINGS = Array("slab_rings", _RECORDS.dtype("SlabRing"), RING_COUNT)
LAYERS = Array("slab_layers", _RECORDS.dtype("SlabLayer"), LAYER_COUNT)
LEVEL_LAYERS = array_of("i32", "level_layers", LEVEL_COUNT)
FRAGMENTS = array_of("Segment", "slab_fragments", FRAGMENT_COUNT)
SOLID = array_of("u32", "solid", WORD_COUNT)
NEARNESS = array_of("u32", "nearness", NODE_COUNT)
DEPTHS = array_of("u32", "depths", PAIR_COUNT)

KERNELS = (
    clear_plan(SOLID),
    clear_plan(NEARNESS),
    Kernel(
        "stages/depths/fragments.wgsl",
        FRAGMENT_COUNT,
        [SLAB, FRAGMENT_COUNT, POINT_COUNT, RING_COUNT, POINTS, FRAGMENT_OFFSETS, RINGS],
        [FRAGMENTS, SOLID],
    ),
    Kernel("stages/depths/fill.wgsl", ROW_COUNT, [SLAB, ROW_COUNT], [SOLID]),
    Kernel("stages/depths/spread.wgsl", SPREAD_COUNT, [SLAB, SPREAD_COUNT, FRAGMENTS, LAYERS], [NEARNESS]),
    Kernel(
        "stages/depths/finish.wgsl",
        PAIR_COUNT,
        [SLAB, PAIR_COUNT, LAYERS, LEVEL_LAYERS, SOLID, NEARNESS],
        [DEPTHS],
    ),
)

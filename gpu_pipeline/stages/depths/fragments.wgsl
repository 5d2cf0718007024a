// Reads: the rings' points, and the running number of fragments before the edge that leaves each.
// Writes: each fragment, and in `solid` a flip at the node after each place where one crosses a row.

#include "stages/common/records.wgsl"
#include "stages/common/search.wgsl"
#include "stages/depths/records.wgsl"

@group(0) @binding(0) var<uniform> slab: Slab;
@group(0) @binding(1) var<uniform> slab_fragment_count: Extent;
@group(0) @binding(2) var<uniform> slab_point_count: Extent;
@group(0) @binding(3) var<uniform> slab_ring_count: Extent;
@group(0) @binding(4) var<storage, read> slab_points: array<vec2i>;
@group(0) @binding(5) var<storage, read> fragment_offsets: array<u32>;
@group(0) @binding(6) var<storage, read> slab_rings: array<SlabRing>;
@group(0) @binding(7) var<storage, read_write> slab_fragments: array<Segment>;
@group(0) @binding(8) var<storage, read_write> solid: array<atomic<u32>>;

struct Sought {
    number: u32,
    is_ring: bool,
}

fn is_before(index: u32, sought: Sought) -> bool {
    if sought.is_ring {
        return slab_rings[index].first_point <= sought.number;
    }
    return fragment_offsets[index] <= sought.number;
}

// `along * done / count`, without overflow.
fn share_of(along: vec2i, done: i32, count: i32) -> vec2i {
    let size = abs(along);
    return sign(along) * (size / count * done + size % count * done / count);
}

#for_each index below slab_fragment_count
fn main() {
    let edge = partition_point(0u, length_of(slab_point_count), Sought(index, false)) - 1u;
    let ring = partition_point(0u, length_of(slab_ring_count), Sought(edge, true)) - 1u;
    let next = select(edge + 1u, slab_rings[ring].first_point, edge + 1u == slab_rings[ring + 1u].first_point);
    let along = slab_points[next] - slab_points[edge];
    let done = i32(index - fragment_offsets[edge]);
    let count = i32(fragment_offsets[edge + 1u] - fragment_offsets[edge]);
    var fragment: Segment;
    fragment.start = slab_points[edge] + share_of(along, done, count);
    fragment.end = slab_points[edge] + share_of(along, done + 1, count);
    fragment.layer = slab_rings[ring].layer;
    slab_fragments[index] = fragment;

    let rises = fragment.start.y < fragment.end.y;
    let low = select(fragment.end, fragment.start, rises);
    let high = select(fragment.start, fragment.end, rises);
    for (var row = node_from(low.y); row < node_from(high.y); row++) {
        let column = node_from(low.x + (high.x - low.x) * (row * PER_PITCH - low.y) / (high.y - low.y));
        atomicXor(&solid[word_of(slab, i32(fragment.layer), row, column)], 1u << u32(column & 31));
    }
}

// Reads: the rings, and the running number of fragments before each edge.
// Writes: each fragment, and in `solid` a flip at the node after each place where one crosses a row.

#include "stages/edges/rings.wgsl"
#include "stages/common/search.wgsl"
#include "stages/depths/records.wgsl"

@group(0) @binding(5) var<uniform> slab: Slab;
@group(0) @binding(6) var<uniform> slab_fragment_count: Extent;
@group(0) @binding(7) var<storage, read> fragment_offsets: array<u32>;
@group(0) @binding(8) var<storage, read_write> slab_fragments: array<Segment>;
@group(0) @binding(9) var<storage, read_write> solid: array<atomic<u32>>;

alias Sought = u32;

fn is_before(edge: u32, fragment: Sought) -> bool {
    return fragment_offsets[edge] <= fragment;
}

// `along * done / count`, without overflow.
fn share_of(along: vec2i, done: i32, count: i32) -> vec2i {
    let size = abs(along);
    return sign(along) * (size / count * done + size % count * done / count);
}

#for_each index below slab_fragment_count
fn main() {
    let number = partition_point(0u, length_of(source_count), index) - 1u;
    let edge = edge_at(number);
    let start = on_lattice(slab, edge.start);
    let along = on_lattice(slab, edge.end) - start;
    let done = i32(index - fragment_offsets[number]);
    let count = i32(fragment_offsets[number + 1u] - fragment_offsets[number]);
    var fragment: Segment;
    fragment.start = start + share_of(along, done, count);
    fragment.end = start + share_of(along, done + 1, count);
    fragment.layer = source_rings[edge.ring].layer;
    slab_fragments[index] = fragment;

    let rises = fragment.start.y < fragment.end.y;
    let low = select(fragment.end, fragment.start, rises);
    let high = select(fragment.start, fragment.end, rises);
    for (var row = node_from(low.y); row < node_from(high.y); row++) {
        let column = node_from(low.x + (high.x - low.x) * (row * PER_PITCH - low.y) / (high.y - low.y));
        atomicXor(&solid[word_of(slab, i32(fragment.layer), row, column)], 1u << u32(column & 31));
    }
}

// Finished rings. `owner_offsets` numbers their points through all rings, in layer order.

#include "stages/edges/records.wgsl"

@group(0) @binding(0) var<uniform> source_count: Extent;
@group(0) @binding(1) var<uniform> ring_count: Extent;
@group(0) @binding(2) var<storage, read> source_points: array<vec2i>;
@group(0) @binding(3) var<storage, read> source_rings: array<SourceRing>;
@group(0) @binding(4) var<storage, read> owner_offsets: array<u32>;

#include "stages/common/owner.wgsl"

// One point of a ring, and the edge that leaves it.
struct Edge {
    ring: u32,
    // The number of the ring's first edge, and of the one past its last.
    first: u32,
    stop: u32,
    start: vec2i,
    end: vec2i,
}

fn edge_in(ring: u32, index: u32) -> Edge {
    let first = owner_offsets[ring];
    let stop = owner_offsets[ring + 1u];
    let base = source_rings[ring].first_point - first;
    let next = select(index + 1u, first, index + 1u == stop);
    return Edge(ring, first, stop, source_points[base + index], source_points[base + next]);
}

fn edge_at(index: u32) -> Edge {
    return edge_in(owner_of(index, length_of(ring_count)), index);
}

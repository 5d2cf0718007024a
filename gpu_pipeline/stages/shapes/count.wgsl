// Reads: the scanned ring sizes. Publishes: the rings to measure and their edges, or none if they do not fit.

#include "runtime/publish.wgsl"
#include "stages/common/records.wgsl"

struct Slots {
    pieces: u32,
    points: u32,
    rings: u32,
    edges: u32,
}

@group(0) @binding(0) var<uniform> slots: Slots;
@group(0) @binding(1) var<storage, read> ring_sizes: array<RingSize>;
@group(0) @binding(2) var<storage, read_write> extents: array<Extent>;

@compute @workgroup_size(1)
fn main() {
    let points = length_of(extents[slots.points]);
    let rings = ring_sizes[length_of(extents[slots.pieces])].rings;
    let fits = points != 0u && rings <= extents[slots.rings].capacity;
    publish(slots.rings, select(0u, rings, fits));
    publish(slots.edges, select(0u, points, fits));
}

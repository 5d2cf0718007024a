// Reads: rings, whose value is their slot. Writes: their edges.

#include "stages/edges/rings.wgsl"
#include "stages/search/records.wgsl"

@group(0) @binding(5) var<storage, read_write> ring_edges: array<RingEdge>;

#for_each index below source_count
fn main() {
    let edge = edge_at(index);
    ring_edges[index] = RingEdge(edge.start, edge.end, edge.ring, u32(source_rings[edge.ring].value));
}

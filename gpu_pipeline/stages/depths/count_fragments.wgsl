// Reads: rings, whose value is not zero in the layers that the host audits.
// Writes: each edge's number of fragments, and how often those layers pass from one node's square to the next.

#include "stages/edges/rings.wgsl"
#include "stages/depths/records.wgsl"

@group(0) @binding(5) var<uniform> slab: Slab;
@group(0) @binding(6) var<storage, read_write> fragment_offsets: array<u32>;
@group(0) @binding(7) var<storage, read_write> passes: array<atomic<i32>>;

#for_each index below source_count
fn main() {
    let edge = edge_at(index);
    let start = on_lattice(slab, edge.start);
    let end = on_lattice(slab, edge.end);
    let size = abs(end - start);
    fragment_offsets[index] = u32((max(max(size.x, size.y), 1) - 1) / (FRAGMENT_PITCHES * PER_PITCH) + 1);

    let ring = source_rings[edge.ring];
    let squares = abs((end + PER_PITCH / 2) / PER_PITCH - (start + PER_PITCH / 2) / PER_PITCH);
    if ring.value != 0 && squares.x + squares.y > 0 {
        atomicAdd(&passes[ring.layer], squares.x + squares.y);
    }
}

// Reads: rings, whose value is negative for those to reverse. Writes: their edges as segments.

#include "stages/edges/rings.wgsl"

@group(0) @binding(5) var<storage, read_write> segments: array<Segment>;

#for_each index below source_count
fn main() {
    let edge = edge_at(index);
    let ring = source_rings[edge.ring];
    let reversed = ring.value < 0;
    segments[index] = Segment(select(edge.start, edge.end, reversed), select(edge.end, edge.start, reversed), ring.layer);
}

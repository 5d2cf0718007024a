// Reads: the rings of a region, whose value is 0, and rings to probe it with, whose value is their length.
// Writes: the region's edges, and a probe just inside each of a sample of the others' edges. A probe is one step
// forward and one back. Such a pair encloses nothing, so the winding number beside it is the region's own.

#include "stages/edges/rings.wgsl"
#include "stages/move_edges/records.wgsl"

// Further inside than rounding can make two regions overlap.
const DEPTH = 6;
// The middle of a shorter edge may lie as close to the next edge. Its probe stands upright, and is not read.
const SHORTEST_EDGE = 32u;

@group(0) @binding(5) var<storage, read_write> segments: array<Segment>;

#for_each index below source_count
fn main() {
    let number = owner_of(index, length_of(ring_count));
    let ring = source_rings[number];
    if ring.value == 0 {
        let edge = edge_in(number, index);
        segments[index] = Segment(edge.start, edge.end, ring.layer);
        return;
    }
    let step = index - owner_offsets[number];
    let samples = (owner_offsets[number + 1u] - owner_offsets[number]) / 2u;
    let corner = times(u32(ring.value), ratio(i32(step / 2u), i32(samples))).floor;
    let start = source_points[ring.first_point + corner];
    let end = source_points[ring.first_point + (corner + 1u) % u32(ring.value)];
    let along = end - start;
    let inward = scaled_to(vec2i(-along.y, along.x), DEPTH);
    let probe = start + (along >> vec2u(1u)) + inward.vector;
    let tip = probe + select(vec2i(1, 0), vec2i(0, 1), inward.former_length < SHORTEST_EDGE);
    let is_back = (step & 1u) != 0u;
    segments[index] = Segment(select(probe, tip, is_back), select(tip, probe, is_back), ring.layer);
}

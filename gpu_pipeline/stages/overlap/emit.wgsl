// Reads: the rings of a region, whose value is 0, and rings to probe it with, whose value is their length.
// Writes: the region's edges, and a sample of the others' edges, each once forward and once back.
// Such a pair encloses nothing, so the winding number beside it is the region's own.

#include "stages/edges/rings.wgsl"

@group(0) @binding(5) var<storage, read_write> segments: array<Segment>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index >= length_of(source_count) {
        return;
    }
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
    let is_back = (step & 1u) != 0u;
    segments[index] = Segment(select(start, end, is_back), select(end, start, is_back), ring.layer);
}

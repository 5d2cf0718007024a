// Reads: rings, joins and their scanned sizes. Writes: the moved outline as segments.
// A thread makes one point: the start of its own segment and the end of the one before.

#include "stages/edges/records.wgsl"
#include "stages/move_edges/records.wgsl"
#include "stages/common/owner.wgsl"

@group(0) @binding(0) var<uniform> offset: Offset;
@group(0) @binding(1) var<uniform> segment_count: Extent;
@group(0) @binding(2) var<uniform> source_count: Extent;
@group(0) @binding(3) var<storage, read> source_points: array<vec2i>;
@group(0) @binding(4) var<storage, read> source_rings: array<SourceRing>;
@group(0) @binding(5) var<storage, read> ring_offsets: array<u32>;
@group(0) @binding(6) var<storage, read> directions: array<vec2i>;
@group(0) @binding(7) var<storage, read> joins: array<Join>;
@group(0) @binding(8) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(9) var<storage, read_write> segments: array<Segment>;

fn movement(join: Join, step: u32, radius: i32) -> vec2i {
    if step == 0u {
        return join.arriving;
    }
    if step + 1u == join.points {
        return join.leaving;
    }
    if join.first_direction == NONE {
        return vec2i();
    }
    let turned = select(step - 1u, offset.direction_count - (step - 1u), radius < 0);
    return scaled_to(directions[(join.first_direction + turned) % offset.direction_count], abs(radius)).vector;
}

#for_each index below segment_count
fn main() {
    let corner = owner_of(index, length_of(source_count));
    let join = joins[corner];
    let ring = source_rings[join.ring];
    let source = source_points[ring.first_point + corner - ring_offsets[join.ring]];
    let point = source + movement(join, index - owner_offsets[corner], ring.value);
    var previous = index - 1u;
    if index == owner_offsets[ring_offsets[join.ring]] {
        previous = owner_offsets[ring_offsets[join.ring + 1u]] - 1u;
    }
    let is_reversed = ring.value == REVERSED;
    segments[select(index, previous, is_reversed)].start = point;
    segments[select(previous, index, is_reversed)].end = point;
    segments[index].layer = ring.layer;
}

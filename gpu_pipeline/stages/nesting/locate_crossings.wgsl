// Reads: rings, probe lines and each crossing's edge. Writes: exactly where it crosses.

#include "stages/edges/rings.wgsl"
#include "stages/nesting/records.wgsl"

@group(0) @binding(5) var<uniform> bracket_count: Extent;
@group(0) @binding(6) var<storage, read> line_heights: array<i32>;
@group(0) @binding(7) var<storage, read_write> crossings: array<Crossing>;

#for_each index below bracket_count
fn main() {
    let line = crossings[index].line;
    let edge = edge_at(crossings[index].ring);
    let falls = edge.end.y < edge.start.y;
    let lower = select(edge.start, edge.end, falls);
    let along = select(edge.end, edge.start, falls) - lower;
    let risen = line_heights[line] - lower.y;
    let whole = floor_of(halves_along(along.x, ratio(risen, along.y)));
    // Both products may wrap around, but their difference is small.
    let remainder = along.x * risen - whole * along.y;
    crossings[index] = Crossing(lower.x + whole, remainder, along.x, along.y, edge.ring, line, u32(falls));
}

// Reads: rings. Writes: their points, one after the other.

#include "stages/edges/rings.wgsl"

@group(0) @binding(5) var<storage, read_write> gathered_points: array<vec2i>;

#for_each index below source_count
fn main() {
    gathered_points[index] = edge_at(index).start;
}

// Reads: each edge's lines. Writes: line by line, in no order yet, the edges that cross it.

#include "stages/nesting/records.wgsl"
#include "stages/common/owner.wgsl"

@group(0) @binding(0) var<uniform> bracket_count: Extent;
@group(0) @binding(1) var<uniform> source_count: Extent;
@group(0) @binding(2) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(3) var<storage, read> first_lines: array<u32>;
@group(0) @binding(4) var<storage, read> line_offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> line_tallies: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> crossings: array<Crossing>;

#for_each index below bracket_count
fn main() {
    let edge = owner_of(index, length_of(source_count));
    let line = first_lines[edge] + index - owner_offsets[edge];
    let slot = line_offsets[line] + atomicAdd(&line_tallies[line], 1u);
    crossings[slot].line = line;
    // Until it is located, a crossing keeps its edge where its ring will be.
    crossings[slot].ring = edge;
}

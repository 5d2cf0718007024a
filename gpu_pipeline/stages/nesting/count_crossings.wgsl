// Reads: rings and probe lines. Writes: each edge's first line and number of lines,
// and how many more edges cross each line than the one before.

#include "stages/common/search.wgsl"
#include "stages/edges/rings.wgsl"

@group(0) @binding(5) var<storage, read> line_heights: array<i32>;
@group(0) @binding(6) var<storage, read> layer_lines: array<u32>;
@group(0) @binding(7) var<storage, read_write> first_lines: array<u32>;
@group(0) @binding(8) var<storage, read_write> crossing_offsets: array<u32>;
@group(0) @binding(9) var<storage, read_write> line_tallies: array<atomic<u32>>;

alias Sought = i32;

fn is_before(line: u32, y: Sought) -> bool {
    return line_heights[line] < y;
}

fn lines_below(layer: u32, y: i32) -> u32 {
    return partition_point(layer_lines[layer], layer_lines[layer + 1u], y);
}

#for_each index below source_count
fn main() {
    let edge = edge_at(index);
    let layer = source_rings[edge.ring].layer;
    let first = lines_below(layer, min(edge.start.y, edge.end.y));
    let stop = lines_below(layer, max(edge.start.y, edge.end.y));
    first_lines[index] = first;
    crossing_offsets[index] = stop - first;
    if first < stop {
        atomicAdd(&line_tallies[first], 1u);
        atomicSub(&line_tallies[stop], 1u);
    }
}

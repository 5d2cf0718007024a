// Reads: segments, grids and the scanned span counts. Writes: spans, and the number of them in each row.

#include "stages/bin/geometry.wgsl"
#include "stages/common/owner.wgsl"

@group(0) @binding(0) var<uniform> span_count: Extent;
@group(0) @binding(1) var<uniform> segment_count: Extent;
@group(0) @binding(2) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(3) var<storage, read> segments: array<Segment>;
@group(0) @binding(4) var<storage, read> grids: array<LayerGrid>;
@group(0) @binding(5) var<storage, read> row_offsets: array<u32>;
@group(0) @binding(6) var<storage, read_write> spans: array<Span>;
@group(0) @binding(7) var<storage, read_write> row_loads: array<atomic<u32>>;

fn x_at(lower: vec2i, upper: vec2i, y: i32) -> i32 {
    return lower.x + floor_of(halves_along(upper.x - lower.x, ratio(y - lower.y, upper.y - lower.y)));
}

#for_each index below span_count
fn main() {
    let owner = owner_of(index, length_of(segment_count));
    let segment = segments[owner];
    let grid = grids[segment.layer];
    let falls = segment.end.y < segment.start.y;
    let lower = select(segment.start, segment.end, falls);
    let upper = select(segment.end, segment.start, falls);
    let row = row_of(segment.start.y, grid) + select(1, -1, falls) * i32(index - owner_offsets[owner]);

    var bottom_x = lower.x;
    var winding_step = 0;
    if row > row_of(lower.y, grid) {
        bottom_x = x_at(lower, upper, grid.origin.y + (row << grid.row_shift));
        winding_step = select(-1, 1, falls);
    }
    var top_x = upper.x;
    if row < row_of(upper.y, grid) {
        top_x = x_at(lower, upper, grid.origin.y + ((row + 1) << grid.row_shift));
    }

    let number = row_offsets[segment.layer] + u32(row);
    let first_x = u32(select(bottom_x, top_x, falls) - grid.origin.x);
    let last_x = u32(select(top_x, bottom_x, falls) - grid.origin.x);
    spans[index] = Span(owner, number, first_x, last_x, winding_step);
    atomicAdd(&row_loads[number], 1u);
}

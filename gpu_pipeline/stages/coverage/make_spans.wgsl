// Reads: edges. Writes: their spans, and how many steps each has: one for each of its pixels, and one after them.

#include "stages/common/owner.wgsl"
#include "stages/common/wide.wgsl"
#include "stages/coverage/records.wgsl"

@group(0) @binding(0) var<uniform> raster: Raster;
@group(0) @binding(1) var<uniform> edge_count: Extent;
@group(0) @binding(2) var<uniform> span_count: Extent;
@group(0) @binding(3) var<storage, read> edges: array<Edge>;
@group(0) @binding(4) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> spans: array<Span>;
@group(0) @binding(6) var<storage, read_write> step_offsets: array<u32>;

fn x_at(edge: Edge, drop: i32) -> i32 {
    return edge.top.x + floor_of(halves_along(edge.along.x, ratio(drop, edge.along.y)));
}

#for_each index below span_count
fn main() {
    let owner = owner_of(index, length_of(edge_count));
    let edge = edges[owner];
    let number = index - owner_offsets[owner];
    if edge.sign == 0 {
        spans[index] = Span(number * (raster.size - 1u), 0, 0, 0, edge.layer);
        step_offsets[index] = 2u;
        return;
    }
    let bits = raster.fine_bits;
    let side = 1i << bits;
    let row = rows_of(edge, raster).x + i32(number);
    let upper = (row << bits) - edge.top.y;
    var ends: vec2i;
    var height = side;
    if raster.antialias == 0u {
        // An upright span on the border between the centres that the edge passes lights whole pixels.
        ends = vec2i(next_centre(x_at(edge, upper + side / 2), bits) << bits);
    } else {
        let drops = vec2i(max(upper, 0), min(upper + side, edge.along.y));
        ends = vec2i(x_at(edge, drops.x), x_at(edge, drops.y));
        height = drops.y - drops.x;
    }
    let first = min(min(ends.x, ends.y) >> bits, i32(raster.width) - 1);
    let left = min(ends.x, ends.y) - (first << bits);
    let right = max(ends.x, ends.y) - (first << bits);
    let pixel = u32(row) * (raster.margin + raster.width) + raster.margin + u32(first);
    spans[index] = Span(pixel, left, right, height * edge.sign, edge.layer);
    step_offsets[index] = u32(max(right - 1, 0) >> bits) + 2u;
}

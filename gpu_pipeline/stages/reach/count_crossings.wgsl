// Reads: rings. Writes: how many columns each edge crosses, so that a batch with too many is not drawn.

#include "stages/edges/rings.wgsl"
#include "stages/reach/records.wgsl"

@group(0) @binding(5) var<uniform> bitmaps: Bitmaps;
@group(0) @binding(6) var<storage, read_write> columns_crossed: array<u32>;

#for_each index below source_count
fn main() {
    let edge = edge_at(index);
    let start = first_from(edge.start.x - bitmaps.corner_x, bitmaps.step);
    columns_crossed[index] = u32(abs(first_from(edge.end.x - bitmaps.corner_x, bitmaps.step) - start));
}

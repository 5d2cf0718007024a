// Reads: rings. Writes: a flip in the first cell above each crossing of an edge with a column.

#include "stages/common/wide.wgsl"
#include "stages/edges/rings.wgsl"
#include "stages/reach/records.wgsl"

@group(0) @binding(5) var<uniform> bitmaps: Bitmaps;
@group(0) @binding(6) var<uniform> crossed_count: Extent;
@group(0) @binding(7) var<storage, read_write> material: array<atomic<u32>>;

#for_each index below source_count
fn main() {
    if crossed_count.count > crossed_count.capacity {
        return;
    }
    let edge = edge_at(index);
    let start = edge.start - vec2i(bitmaps.corner_x, bitmaps.corner_y);
    let way = edge.end - edge.start;
    let ends = vec2i(first_from(start.x, bitmaps.step), first_from(start.x + way.x, bitmaps.step));
    let base = source_rings[edge.ring].layer * bitmaps.size;
    for (var column = min(ends.x, ends.y); column < max(ends.x, ends.y); column++) {
        let y = start.y + floor_of(halves_along(way.y, ratio(column * bitmaps.step - start.x, way.x)));
        let at = base + u32(first_from(y, bitmaps.step)) * bitmaps.width + u32(column >> 5u);
        atomicXor(&material[at], 1u << u32(column & 31));
    }
}

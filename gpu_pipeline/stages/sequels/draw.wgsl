// Reads: rings. Writes: the cells that they touch, and a flip in each where one crosses the middle of its row.

#include "stages/edges/rings.wgsl"
#include "stages/sequels/records.wgsl"

@group(0) @binding(5) var<storage, read> rasters: array<Raster>;
@group(0) @binding(6) var<storage, read_write> words: array<atomic<u32>>;

#for_each index below source_count
fn main() {
    let edge = edge_at(index);
    let number = source_rings[edge.ring].value;
    if number < 0 {
        return;
    }
    let raster = rasters[number];
    let start = edge.start - raster.origin;
    let end = edge.end - raster.origin;
    for (var row = min(start.y, end.y) >> raster.shift; row <= max(start.y, end.y) >> raster.shift; row++) {
        let columns = columns_touched(raster, start, end, row);
        for (var word = columns.x >> 5u; word <= columns.y >> 5u; word++) {
            atomicOr(&words[word_at(raster, row, word)], bits_for(columns, word));
        }
        let middle = (2 * row + 1) << (raster.shift - 1u);
        if (start.y > middle) != (end.y > middle) {
            let column = clamp(x_at(start, end, middle) >> raster.shift, columns.x, columns.y);
            atomicXor(&words[word_at(raster, row, column >> 5u) + 1u], 1u << u32(column & 31));
        }
    }
}

// Reads: rings, and the rasters of each layer, with an empty layer before and after.
// Writes: for each side of each raster, the range of the values of the rings that touch its polygon's cells.

#include "stages/edges/rings.wgsl"
#include "stages/sequels/records.wgsl"

@group(0) @binding(5) var<storage, read> rasters: array<Raster>;
@group(0) @binding(6) var<storage, read> layer_rasters: array<u32>;
@group(0) @binding(7) var<storage, read> words: array<u32>;
@group(0) @binding(8) var<storage, read_write> sides: array<Side>;

var<private> turns: u32;

// An edge that has had its turns counts as touching, which only leaves the raster unsure.
fn touches(raster: Raster, start: vec2i, end: vec2i) -> bool {
    let last_row = min(max(start.y, end.y), raster.last.y) >> raster.shift;
    for (var row = max(min(start.y, end.y), 0) >> raster.shift; row <= last_row; row++) {
        let columns = columns_touched(raster, start, end, row);
        turns++;
        for (var word = columns.x >> 5u; columns.x <= columns.y && word <= columns.y >> 5u; word++) {
            let at = word_at(raster, row, word);
            turns++;
            if ((words[at] | words[at + 1u]) & bits_for(columns, word)) != 0u {
                return true;
            }
        }
        if turns > MOST_TURNS {
            return true;
        }
    }
    return false;
}

#for_each index below source_count
fn main() {
    let edge = edge_at(index);
    let ring = source_rings[edge.ring];
    let mark = u32(ring.value + 2);
    let low = min(edge.start, edge.end);
    let high = max(edge.start, edge.end);
    turns = 0u;
    for (var way = 0u; way < 2u; way++) {
        let layer = ring.layer + 2u - 2u * way;
        for (var number = layer_rasters[layer]; number < layer_rasters[layer + 1u]; number++) {
            let origin = rasters[number].origin;
            if any(high < origin) || any(low - origin > rasters[number].last) {
                continue;
            }
            let side = &sides[2u * number + way];
            let is_news = atomicLoad(&(*side).most) < mark || atomicLoad(&(*side).least) < ~mark;
            if is_news && touches(rasters[number], edge.start - origin, edge.end - origin) {
                atomicMax(&(*side).most, mark);
                atomicMax(&(*side).least, ~mark);
            }
        }
    }
}

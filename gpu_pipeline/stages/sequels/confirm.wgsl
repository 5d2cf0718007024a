// Reads: the rasters, and what touches each. Writes: its sequel, if that is one polygon, and they share a cell.

#include "stages/sequels/records.wgsl"

@group(0) @binding(0) var<uniform> side_count: Extent;
@group(0) @binding(1) var<storage, read> rasters: array<Raster>;
@group(0) @binding(2) var<storage, read> words: array<u32>;
@group(0) @binding(3) var<storage, read_write> sides: array<Side>;

fn wholly_inside(at: u32) -> u32 {
    return words[at + 1u] & ~words[at];
}

fn is_inside(raster: Raster, point: vec2i) -> bool {
    let place = point - raster.origin;
    let cell = place >> vec2u(raster.shift);
    return all(place >= vec2i()) && all(place <= raster.last)
        && ((wholly_inside(word_at(raster, cell.y, cell.x >> 5u)) >> u32(cell.x & 31)) & 1u) != 0u;
}

#for_each index below side_count
fn main() {
    let mark = atomicLoad(&sides[index].most);
    if mark < 2u || ~mark != atomicLoad(&sides[index].least) {
        return;
    }
    let own = rasters[index / 2u];
    let width = last_cell(own).x / 32 + 1;
    for (var word = 0; word < width * (last_cell(own).y + 1); word++) {
        let bits = wholly_inside(own.first_word + 2u * u32(word));
        // Of a word's cells inside, the first from its middle on is the likeliest to be clear of the edge.
        let middle = (firstTrailingBit(bits) + firstLeadingBit(bits)) / 2u;
        let cell = vec2i(word % width * 32 + i32(middle + firstTrailingBit(bits >> middle)), word / width);
        if bits != 0u && is_inside(rasters[mark - 2u], own.origin + (cell << vec2u(own.shift))) {
            sides[index].sequel = mark - 1u;
            return;
        }
    }
}

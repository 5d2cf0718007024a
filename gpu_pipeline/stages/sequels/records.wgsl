// Each polygon is drawn into a raster of its own. A ring's value is the number of its polygon's raster, or -1.
//
// If the only rings of a neighbouring layer that touch a polygon's cells are those of one polygon, then it
// overlaps no other, and nothing beyond all polygons. If some cell lies wholly inside both, it overlaps that one.

#include "stages/common/records.wgsl"

// Cells have a power of two as their size, and lie at multiples of it. So of two that overlap, one holds the other.
struct Raster {
    origin: vec2i,
    // The last point of the last cell, from the origin.
    last: vec2i,
    shift: u32,
    // For every 32 cells of a row there are two words: those that a ring touches, and those inside.
    first_word: u32,
}

// What a raster meets in the layer below. The next record is for the layer above.
struct Side {
    // The greatest of the touching rings' values plus 2, and the greatest complement of that. Zero is none.
    most: atomic<u32>,
    least: atomic<u32>,
    // One more than the number of the only raster that it overlaps, if that is sure.
    sequel: u32,
}

fn last_cell(raster: Raster) -> vec2i {
    return raster.last >> vec2u(raster.shift);
}

fn word_at(raster: Raster, row: i32, word: i32) -> u32 {
    return raster.first_word + 2u * u32(row * (last_cell(raster).x / 32 + 1) + word);
}

// Where an edge that is not level has this height.
fn x_at(start: vec2i, end: vec2i, y: i32) -> i32 {
    return start.x + i32(f32(end.x - start.x) * (f32(y - start.y) / f32(end.y - start.y)));
}

// The first and the last column that an edge may touch in a row. The slack outweighs the error of floats.
fn columns_touched(raster: Raster, start: vec2i, end: vec2i, row: i32) -> vec2i {
    var ends = vec2i(start.x, end.x);
    if start.y != end.y {
        let heights = clamp(vec2i(start.y, end.y), vec2i(row << raster.shift), vec2i((row + 1) << raster.shift));
        ends = vec2i(x_at(start, end, heights.x), x_at(start, end, heights.y));
    }
    let slack = 2 + (abs(end.x - start.x) >> 19u);
    let columns = vec2i(min(ends.x, ends.y) - slack, max(ends.x, ends.y) + slack) >> vec2u(raster.shift);
    return vec2i(max(columns.x, 0), min(columns.y, last_cell(raster).x));
}

// The bits of a word for these columns, of which it has at least one.
fn bits_for(columns: vec2i, word: i32) -> u32 {
    return (NONE << u32(max(columns.x - 32 * word, 0))) & (NONE >> u32(max(32 * word + 31 - columns.y, 0)));
}

// Reads: the material and its firm cells. Writes: a one for each word that has others, above the first layer.

#include "stages/reach/records.wgsl"

@group(0) @binding(0) var<uniform> bitmaps: Bitmaps;
@group(0) @binding(1) var<uniform> bitmap_word_count: Extent;
@group(0) @binding(2) var<storage, read> material: array<u32>;
@group(0) @binding(3) var<storage, read> held: array<u32>;
@group(0) @binding(4) var<storage, read_write> soft_offsets: array<u32>;

#for_each word below bitmap_word_count
fn main() {
    soft_offsets[word] = u32(word >= bitmaps.size && material[word] != held[word]);
}

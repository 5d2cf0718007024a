// Reads: the material, and what is held. Writes: each soft word's new cells that are not, and whether it has any.

#include "stages/reach/records.wgsl"
#include "stages/reach/growth.wgsl"

@group(0) @binding(0) var<uniform> bitmaps: Bitmaps;
@group(0) @binding(1) var<uniform> soft_count: Extent;
@group(0) @binding(2) var<storage, read> material: array<u32>;
@group(0) @binding(3) var<storage, read> held: array<u32>;
@group(0) @binding(4) var<storage, read_write> soft: array<Cells>;
@group(0) @binding(5) var<storage, read_write> far_offsets: array<u32>;

fn word_at(at: u32) -> u32 {
    return material[at];
}

#for_each index below soft_count
fn main() {
    let word = soft[index].word;
    // A sliver under a cell wide falls apart into cells that nothing could reach.
    let wide = sideways(word) & (material[word - bitmaps.width] | material[word + bitmaps.width]);
    let bits = material[word] & wide & ~material[word - bitmaps.size] & ~held[word];
    soft[index].bits = bits;
    far_offsets[index] = u32(bits != 0u);
}

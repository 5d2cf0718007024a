// Reads: the cells that are held. Writes: for each soft word, those that are after one more step.

#include "stages/reach/records.wgsl"
#include "stages/reach/growth.wgsl"

@group(0) @binding(0) var<uniform> bitmaps: Bitmaps;
@group(0) @binding(1) var<uniform> choice: Choice;
@group(0) @binding(2) var<uniform> soft_count: Extent;
@group(0) @binding(3) var<storage, read> material: array<u32>;
@group(0) @binding(4) var<storage, read> held: array<u32>;
@group(0) @binding(5) var<storage, read_write> soft: array<Cells>;

fn word_at(at: u32) -> u32 {
    return held[at];
}

#for_each index below soft_count
fn main() {
    let word = soft[index].word;
    var bits = material[word];
    if bits != held[word] {
        bits &= grown(word, choice.value);
    }
    soft[index].bits = bits;
}

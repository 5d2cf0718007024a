// Reads: the running number of words that are not all firm. Writes: their list.

#include "stages/reach/records.wgsl"

@group(0) @binding(0) var<uniform> bitmap_word_count: Extent;
@group(0) @binding(1) var<uniform> soft_count: Extent;
@group(0) @binding(2) var<storage, read> soft_offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> soft: array<Cells>;

#for_each word below bitmap_word_count
fn main() {
    let index = soft_offsets[word];
    if soft_offsets[word + 1u] != index && index < length_of(soft_count) {
        soft[index].word = word;
    }
}

// Reads: the soft words, and the running number of those with cells out of reach. Writes: those words.

#include "stages/reach/records.wgsl"

@group(0) @binding(0) var<uniform> soft_count: Extent;
@group(0) @binding(1) var<uniform> far_count: Extent;
@group(0) @binding(2) var<storage, read> soft: array<Cells>;
@group(0) @binding(3) var<storage, read> far_offsets: array<u32>;
@group(0) @binding(4) var<storage, read_write> far: array<Cells>;

#for_each index below soft_count
fn main() {
    if soft[index].bits != 0u && far_offsets[index] < length_of(far_count) {
        far[far_offsets[index]] = soft[index];
    }
}

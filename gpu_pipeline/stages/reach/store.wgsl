// Reads: the soft words after a step. Writes: them, into the bitmaps of what is held.

#include "stages/reach/records.wgsl"

@group(0) @binding(0) var<uniform> soft_count: Extent;
@group(0) @binding(1) var<storage, read> soft: array<Cells>;
@group(0) @binding(2) var<storage, read_write> held: array<u32>;

#for_each index below soft_count
fn main() {
    held[soft[index].word] = soft[index].bits;
}

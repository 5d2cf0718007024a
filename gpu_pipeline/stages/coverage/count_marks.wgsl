// Reads: one level's marks. Writes: how many children each node has.

#include "runtime/extent.wgsl"

@group(0) @binding(0) var<uniform> node_count: Extent;
@group(0) @binding(1) var<storage, read> marks: array<u32>;
@group(0) @binding(2) var<storage, read_write> first_children: array<u32>;

#for_each index below node_count
fn main() {
    first_children[index] = countOneBits(marks[index]);
}

// Reads: one level's marks. Writes: how many children each node has.

#include "runtime/extent.wgsl"

@group(0) @binding(0) var<uniform> node_count: Extent;
@group(0) @binding(1) var<storage, read> marks: array<u32>;
@group(0) @binding(2) var<storage, read_write> first_children: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index >= length_of(node_count) {
        return;
    }
    first_children[index] = countOneBits(marks[index]);
}

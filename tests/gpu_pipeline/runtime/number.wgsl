// Writes: adds its own number, counted from one, to every item.

#include "runtime/extent.wgsl"

@group(0) @binding(0) var<uniform> item_count: Extent;
@group(0) @binding(1) var<storage, read_write> items: array<atomic<u32>>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index < length_of(item_count) {
        atomicAdd(&items[index], index + 1u);
    }
}

// Reads: layers. Writes: the work of each layer that is still going, for a scan to hold against the budget.

#include "stages/common/status.wgsl"

@group(0) @binding(0) var<uniform> layer_count: Extent;
@group(0) @binding(1) var<storage, read_write> layers: array<Layer>;
@group(0) @binding(2) var<storage, read_write> layer_work: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let layer = item_index(thread);
    if layer < length_of(layer_count) {
        layer_work[layer] = select(atomicLoad(&layers[layer].work), 0u, has_failed(layer));
    }
}

// Reads: layers. Publishes: the work charged to those still going, which stops a batch that has too much.

#include "runtime/publish.wgsl"
#include "stages/common/status.wgsl"

// Above any budget, and small enough for the threads' sums to be added without overflow.
const MOST_PER_THREAD = 0xffffffu;

struct Slots {
    layers: u32,
    total: u32,
}

@group(0) @binding(0) var<uniform> slots: Slots;
@group(0) @binding(1) var<storage, read_write> layers: array<Layer>;
@group(0) @binding(2) var<storage, read_write> extents: array<Extent>;

var<workgroup> total: atomic<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        atomicStore(&total, 0u);
    }
    workgroupBarrier();
    var sum = 0u;
    for (var layer = lane; layer < length_of(extents[slots.layers]); layer += WORKGROUP) {
        sum = add_saturating(sum, select(atomicLoad(&layers[layer].work), 0u, has_failed(layer)));
    }
    atomicAdd(&total, min(sum, MOST_PER_THREAD));
    workgroupBarrier();
    if lane == 0u {
        publish(slots.total, atomicLoad(&total));
    }
}

// Reads: amendments. Writes: each layer's number of bridges, as the count of its last bundle.

#include "stages/cut/records.wgsl"

@group(0) @binding(0) var<uniform> cut: Cut;
@group(0) @binding(1) var<uniform> amendment_count: Extent;
@group(0) @binding(2) var<storage, read> amendments: array<Amendment>;
@group(0) @binding(3) var<storage, read_write> bundle_offsets: array<atomic<u32>>;

#for_each index below amendment_count
fn main() {
    let marked_layer = amendments[index].marked_layer;
    if (marked_layer & FINISHED) != 0u {
        atomicAdd(&bundle_offsets[(marked_layer & LAYER_BITS) * cut.bundle_count + cut.triangle_bundles], 1u);
    }
}

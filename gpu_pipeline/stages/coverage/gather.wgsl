// Reads: steps, at the leaves of the tree. Writes: each leaf's pixel, and the sum of its changes.

#include "stages/coverage/records.wgsl"

@group(0) @binding(0) var<uniform> step_count: Extent;
@group(0) @binding(1) var<storage, read> steps: array<Step>;
@group(0) @binding(2) var<storage, read_write> leaf_pixels: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> coverage: array<atomic<i32>>;

#for_each index below step_count
fn main() {
    let step = steps[index];
    atomicStore(&leaf_pixels[step.node], step.pixel);
    atomicAdd(&coverage[step.node], step.change);
}

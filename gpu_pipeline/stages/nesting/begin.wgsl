// Writes: an empty shape for each ring.

#include "stages/nesting/records.wgsl"

@group(0) @binding(0) var<uniform> ring_count: Extent;
@group(0) @binding(1) var<storage, read_write> shapes: array<RingShape>;

#for_each ring below ring_count
fn main() {
    let shape = &shapes[ring];
    atomicStore(&(*shape).min_x, LARGEST);
    atomicStore(&(*shape).min_y, LARGEST);
    atomicStore(&(*shape).max_x, -LARGEST);
    atomicStore(&(*shape).max_y, -LARGEST);
    atomicStore(&(*shape).area_low, 0u);
    atomicStore(&(*shape).area_high, 0u);
    atomicStore(&(*shape).first_crossing, NONE);
}

// Publishes: the number of stretches. One begins at each segment's start, and one at each event.

#include "runtime/publish.wgsl"

struct Slots {
    segments: u32,
    events: u32,
    stretches: u32,
}

@group(0) @binding(0) var<uniform> slots: Slots;
@group(0) @binding(1) var<storage, read_write> extents: array<Extent>;

@compute @workgroup_size(1)
fn main() {
    publish(slots.stretches, add_saturating(extents[slots.segments].count, extents[slots.events].count));
}

// Reads: the sorted crossings. Writes: their brackets, and each ring's first crossing of its own line.

#include "stages/nesting/records.wgsl"

@group(0) @binding(0) var<uniform> bracket_count: Extent;
@group(0) @binding(1) var<storage, read> crossings: array<Crossing>;
@group(0) @binding(2) var<storage, read> source_rings: array<SourceRing>;
@group(0) @binding(3) var<storage, read_write> shapes: array<RingShape>;
@group(0) @binding(4) var<storage, read_write> brackets: array<Brackets>;

#for_each index below bracket_count
fn main() {
    let crossing = crossings[index];
    let is_outer = i32(atomicLoad(&shapes[crossing.ring].area_high)) >= 0;
    // Going right, a counter-clockwise ring is entered across an edge that falls.
    let opens = (crossing.falls != 0u) == is_outer;
    brackets[index] = Brackets(u32(!opens), u32(opens));
    if i32(crossing.line) == source_rings[crossing.ring].value {
        atomicMin(&shapes[crossing.ring].first_crossing, index);
    }
}

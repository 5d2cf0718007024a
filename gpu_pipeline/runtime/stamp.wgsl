// Writes: one more stamp on the receipt, which is the first row of the extents.

#include "runtime/extent.wgsl"

@group(0) @binding(0) var<storage, read_write> extents: array<Extent>;

@compute @workgroup_size(1)
fn main() {
    extents[0].times_set++;
}

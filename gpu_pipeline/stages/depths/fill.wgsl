// Reads: the flips along each row of each layer.
// Writes: in their place, a bit for each node that an odd number of them precede, and that so lies inside.

#include "stages/common/parity.wgsl"
#include "stages/depths/records.wgsl"

@group(0) @binding(0) var<uniform> slab: Slab;
@group(0) @binding(1) var<uniform> slab_row_count: Extent;
@group(0) @binding(2) var<storage, read_write> solid: array<u32>;

#for_each row below slab_row_count
fn main() {
    var bits = 0u;
    for (var word = row * u32(slab.words); word < (row + 1u) * u32(slab.words); word++) {
        bits = running_parity(solid[word], bits);
        solid[word] = bits;
    }
}

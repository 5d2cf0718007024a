// Reads: each triangle's planes. Writes: the number of segments for each layer of the batch and each bundle.

#include "stages/cut/records.wgsl"

@group(0) @binding(0) var<uniform> cut: Cut;
@group(0) @binding(1) var<uniform> triangle_count: Extent;
@group(0) @binding(2) var<uniform> layer_count: Extent;
@group(0) @binding(3) var<storage, read> plane_ranges: array<PlaneRange>;
@group(0) @binding(4) var<storage, read_write> bundle_offsets: array<atomic<u32>>;

#for_each triangle below triangle_count
fn main() {
    let planes = plane_ranges[triangle];
    let stop = min(planes.stop, cut.first_plane + min(length_of(layer_count), MOST_TURNS));
    for (var plane = max(planes.first, cut.first_plane); plane < stop; plane++) {
        atomicAdd(&bundle_offsets[(plane - cut.first_plane) * cut.bundle_count + triangle / BUNDLE], 1u);
    }
}

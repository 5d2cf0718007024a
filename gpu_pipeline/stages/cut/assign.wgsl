// Reads: each triangle's planes, and the scanned counts. Writes: each segment's layer and triangle.

#include "stages/cut/records.wgsl"
#include "stages/common/status.wgsl"

@group(0) @binding(0) var<uniform> cut: Cut;
@group(0) @binding(1) var<uniform> layer_bundle_count: Extent;
@group(0) @binding(2) var<uniform> layer_count: Extent;
@group(0) @binding(3) var<uniform> segment_count: Extent;
@group(0) @binding(4) var<storage, read> plane_ranges: array<PlaneRange>;
@group(0) @binding(5) var<storage, read> bundle_offsets: array<u32>;
@group(0) @binding(6) var<storage, read_write> segments: array<Segment>;
@group(0) @binding(7) var<storage, read_write> layers: array<Layer>;

#for_each index below layer_bundle_count
fn main() {
    // Neighbouring threads take the same bundle, and so read the same triangles.
    let layer = index % length_of(layer_count);
    let bundle = index / length_of(layer_count);
    if bundle == cut.triangle_bundles {
        return;
    }
    let plane = cut.first_plane + layer;
    var slot = bundle_offsets[layer * cut.bundle_count + bundle];
    let next = bundle_offsets[layer * cut.bundle_count + bundle + 1u];
    let stop = min(next, length_of(segment_count));
    require_consistent(index != 0u || slot == 0u);
    for (var triangle = bundle * BUNDLE; triangle < (bundle + 1u) * BUNDLE && slot < stop; triangle++) {
        let planes = plane_ranges[triangle];
        if planes.first <= plane && plane < planes.stop {
            // Until it is interpolated, a segment keeps its triangle where its start will be.
            segments[slot].start.x = i32(triangle);
            segments[slot].layer = layer;
            slot++;
        }
    }
    // If an offset is wrong, one of the two bundles beside it has more slots than segments to fill them.
    require_consistent(slot == next);
}

// Reads: amendments, and the scanned counts. Writes: the bridges, and marks on the segments that change.

#include "stages/cut/records.wgsl"
#include "stages/common/status.wgsl"

@group(0) @binding(0) var<uniform> cut: Cut;
@group(0) @binding(1) var<uniform> amendment_count: Extent;
@group(0) @binding(2) var<uniform> segment_count: Extent;
@group(0) @binding(3) var<storage, read> amendments: array<Amendment>;
@group(0) @binding(4) var<storage, read> bundle_offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> segments: array<Segment>;
@group(0) @binding(6) var<storage, read_write> layers: array<Layer>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    // With no segments, their count has overflowed and the batch will be run again.
    if index >= length_of(amendment_count) || length_of(segment_count) == 0u {
        return;
    }
    let own = amendments[index];
    let is_bridge = (own.marked_layer & FINISHED) != 0u;
    let bundle = select(own.number / BUNDLE, cut.triangle_bundles, is_bridge);
    let counted_at = (own.marked_layer & LAYER_BITS) * cut.bundle_count + bundle;
    var slot = bundle_offsets[counted_at];
    let stop = min(bundle_offsets[counted_at + 1u], length_of(segment_count));
    if is_bridge {
        slot += own.number;
    } else {
        for (var turn = 0u; turn < BUNDLE && slot < stop && segments[slot].start.x != i32(own.number); turn++) {
            slot++;
        }
    }
    require_consistent(slot < stop);
    if slot < stop {
        segments[slot].layer = own.marked_layer;
        if is_bridge {
            segments[slot].start = own.start;
            segments[slot].end = own.end;
        }
    }
}

// Reads: the offsets that lead from a segment to its events. Writes: the number of its first stretch.
// A segment has one stretch more than events, so that number needs no scan.

#include "stages/bin/geometry.wgsl"
#include "stages/common/status.wgsl"

@group(0) @binding(0) var<uniform> segment_count: Extent;
@group(0) @binding(1) var<storage, read> segments: array<Segment>;
@group(0) @binding(2) var<storage, read> grids: array<LayerGrid>;
@group(0) @binding(3) var<storage, read> span_offsets: array<u32>;
@group(0) @binding(4) var<storage, read> entry_offsets: array<u32>;
@group(0) @binding(5) var<storage, read> event_offsets: array<u32>;
@group(0) @binding(6) var<storage, read_write> stretch_offsets: array<u32>;
@group(0) @binding(7) var<storage, read_write> layers: array<Layer>;

fn events_before(segment: u32) -> u32 {
    return event_offsets[entry_offsets[span_offsets[segment]]];
}

#for_each index below segment_count
fn main() {
    let segment = segments[index];
    require_consistent(span_offsets[index + 1u] - span_offsets[index] == span_total(segment, grids[segment.layer]));
    stretch_offsets[index] = index + events_before(index);
    if index + 1u == length_of(segment_count) {
        stretch_offsets[index + 1u] = index + 1u + events_before(index + 1u);
    }
}

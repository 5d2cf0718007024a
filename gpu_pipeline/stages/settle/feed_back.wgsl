// Reads: the last round's pieces. Writes: them, as this round's segments.

#include "stages/common/records.wgsl"

@group(0) @binding(0) var<uniform> segment_count: Extent;
@group(0) @binding(1) var<storage, read> pieces: array<Segment>;
@group(0) @binding(2) var<storage, read_write> segments: array<Segment>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index < length_of(segment_count) {
        segments[index] = pieces[index];
    }
}

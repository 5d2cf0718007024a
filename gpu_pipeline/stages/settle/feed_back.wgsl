// Reads: the last round's pieces. Writes: them, as this round's segments.

#include "stages/common/records.wgsl"

@group(0) @binding(0) var<uniform> segment_count: Extent;
@group(0) @binding(1) var<storage, read> pieces: array<Segment>;
@group(0) @binding(2) var<storage, read_write> segments: array<Segment>;

#for_each index below segment_count
fn main() {
    segments[index] = pieces[index];
}

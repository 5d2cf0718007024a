// Reads: segments and grids. Writes: the number of rows that each segment visits.

#include "stages/bin/geometry.wgsl"
#include "stages/common/status.wgsl"

@group(0) @binding(0) var<uniform> segment_count: Extent;
@group(0) @binding(1) var<storage, read> segments: array<Segment>;
@group(0) @binding(2) var<storage, read> grids: array<LayerGrid>;
@group(0) @binding(3) var<storage, read> row_offsets: array<u32>;
@group(0) @binding(4) var<storage, read_write> span_offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> layers: array<Layer>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index >= length_of(segment_count) {
        return;
    }
    let segment = segments[index];
    let grid = grids[segment.layer];
    require_consistent(row_offsets[segment.layer + 1u] - row_offsets[segment.layer] == grid.rows);
    span_offsets[index] = span_total(segment, grid);
}

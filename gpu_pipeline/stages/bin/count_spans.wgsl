// Reads: segments and grids. Writes: the number of rows that each segment visits, and empty row loads.

#include "stages/bin/geometry.wgsl"
#include "stages/common/status.wgsl"

@group(0) @binding(0) var<uniform> segment_count: Extent;
@group(0) @binding(1) var<storage, read> segments: array<Segment>;
@group(0) @binding(2) var<storage, read> grids: array<LayerGrid>;
@group(0) @binding(3) var<storage, read> row_offsets: array<u32>;
@group(0) @binding(4) var<storage, read_write> span_offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> layers: array<Layer>;
@group(0) @binding(6) var<uniform> row_count: Extent;
@group(0) @binding(7) var<storage, read_write> row_loads: array<u32>;

#for_each index below segment_count
fn main() {
    // Rows are at most a small multiple of the segments, so clearing them needs no dispatch of its own.
    for (var share = 0u; share <= MOST_ROWS_PER_SEGMENT; share++) {
        let row = index + share * length_of(segment_count);
        if row < length_of(row_count) {
            row_loads[row] = 0u;
        }
    }
    let segment = segments[index];
    let grid = grids[segment.layer];
    require_consistent(row_offsets[segment.layer + 1u] - row_offsets[segment.layer] == grid.rows);
    span_offsets[index] = span_total(segment, grid);
}

// Reads: grids, and each row's number of spans. Writes: rows, and each row's number of cells.
// One array, cell_offsets, brings the first number and takes the second, for the scan that follows.

#include "stages/common/records.wgsl"
#include "stages/common/owner.wgsl"

@group(0) @binding(0) var<uniform> row_count: Extent;
@group(0) @binding(1) var<uniform> layer_count: Extent;
@group(0) @binding(2) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(3) var<storage, read> grids: array<LayerGrid>;
@group(0) @binding(4) var<storage, read_write> rows: array<Row>;
@group(0) @binding(5) var<storage, read_write> cell_offsets: array<u32>;

#for_each index below row_count
fn main() {
    let layer = owner_of(index, length_of(layer_count));
    let grid = grids[layer];
    let load = cell_offsets[index];
    let shift = max(grid.least_column_shift, bit_length(grid.width / max(1u, MOST_CELLS_PER_SPAN * load)));
    let columns = select((grid.width >> shift) + 1u, 0u, load == 0u);
    let origin = grid.origin + vec2i(0, i32((index - owner_offsets[layer]) << grid.row_shift));
    rows[index] = Row(origin, grid.row_shift, shift, columns, layer);
    cell_offsets[index] = columns;
}

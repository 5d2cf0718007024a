// Reads: spans and rows. Writes: the number of cells that each span visits, and empty cells.

#include "stages/bin/geometry.wgsl"
#include "stages/common/status.wgsl"

@group(0) @binding(0) var<uniform> span_count: Extent;
@group(0) @binding(1) var<storage, read> spans: array<Span>;
@group(0) @binding(2) var<storage, read> rows: array<Row>;
@group(0) @binding(3) var<storage, read> cell_offsets: array<u32>;
@group(0) @binding(4) var<storage, read_write> entry_offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> layers: array<Layer>;
@group(0) @binding(6) var<uniform> cell_count: Extent;
@group(0) @binding(7) var<storage, read_write> cells: array<Cell>;

#for_each index below span_count
fn main() {
    // Cells are at most a small multiple of the spans, so clearing them needs no dispatch of its own.
    for (var share = 0u; share <= MOST_CELLS_PER_SPAN; share++) {
        let cell = index + share * length_of(span_count);
        if cell < length_of(cell_count) {
            cells[cell] = Cell();
        }
    }
    let span = spans[index];
    let row = rows[span.row];
    require_consistent(row.columns != 0u && cell_offsets[span.row + 1u] - cell_offsets[span.row] == row.columns);
    entry_offsets[index] = entry_total(span, row);
}

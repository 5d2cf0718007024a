// Reads: spans, rows and the scanned entry counts.
// Writes: entries, each one's rank in its cell, and each cell's member count and winding steps.

#include "stages/bin/geometry.wgsl"
#include "stages/common/owner.wgsl"
#include "stages/common/status.wgsl"

struct CellTally {
    members: atomic<u32>,
    winding: atomic<i32>,
}

@group(0) @binding(0) var<uniform> entry_count: Extent;
@group(0) @binding(1) var<uniform> span_count: Extent;
@group(0) @binding(2) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(3) var<storage, read> spans: array<Span>;
@group(0) @binding(4) var<storage, read> rows: array<Row>;
@group(0) @binding(5) var<storage, read> cell_offsets: array<u32>;
@group(0) @binding(6) var<storage, read_write> entries: array<Entry>;
@group(0) @binding(7) var<storage, read_write> ranks: array<u32>;
@group(0) @binding(8) var<storage, read_write> cells: array<CellTally>;
@group(0) @binding(9) var<storage, read_write> layers: array<Layer>;

// A span whose count was lost has no thread here to notice. But every span should have an entry,
// so the threads of each check that the next span has one.
fn check_neighbours(index: u32, owner: u32) {
    let is_last = owner + 1u == length_of(span_count);
    require_consistent(is_last || owner_offsets[owner + 2u] > owner_offsets[owner + 1u]);
    require_consistent(index != 0u || owner == 0u);
}

#for_each index below entry_count
fn main() {
    let owner = owner_of(index, length_of(span_count));
    let span = spans[owner];
    let row = rows[span.row];
    let step = index - owner_offsets[owner];
    let total = entry_total(span, row);
    require_consistent(owner_offsets[owner + 1u] - owner_offsets[owner] == total);
    check_neighbours(index, owner);

    let first_column = span.first_x >> row.column_shift;
    let column = select(first_column + step, first_column - step, span.last_x < span.first_x);
    let cell = cell_offsets[span.row] + column;
    entries[index] = Entry(span.segment, span.row, cell, column);
    // Ranks depend on timing, so nothing that reads a cell's members may depend on their order.
    ranks[index] = atomicAdd(&cells[cell].members, 1u);
    let at_lower_edge = step == select(0u, total - 1u, span.winding_step > 0);
    if span.winding_step != 0 && at_lower_edge {
        atomicAdd(&cells[cell].winding, span.winding_step);
    }
}

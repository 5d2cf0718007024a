// Reads: entries, their ranks and the scanned cells. Writes: the cells' members, and the work they will cost.

#include "stages/common/budget.wgsl"

@group(0) @binding(0) var<uniform> batch: Batch;
@group(0) @binding(1) var<uniform> entry_count: Extent;
@group(0) @binding(2) var<uniform> cell_count: Extent;
@group(0) @binding(3) var<storage, read> entries: array<Entry>;
@group(0) @binding(4) var<storage, read> ranks: array<u32>;
@group(0) @binding(5) var<storage, read> rows: array<Row>;
@group(0) @binding(6) var<storage, read> cells: array<Cell>;
@group(0) @binding(7) var<storage, read_write> members: array<u32>;
@group(0) @binding(8) var<storage, read_write> layers: array<Layer>;

#for_each index below entry_count
fn main() {
    if index == 0u {
        let total = cells[length_of(cell_count)];
        require_consistent(total.members == length_of(entry_count) && total.winding == 0);
    }
    let entry = entries[index];
    let first = cells[entry.cell].members;
    let size = cells[entry.cell + 1u].members - first;
    let before = cells[max(entry.cell, 1u) - 1u].members;
    require_consistent(before <= first && ranks[index] < size && size <= length_of(entry_count));
    members[first + ranks[index]] = entry.segment;
    if ranks[index] == FREE_TURNS {
        charge(rows[entry.row].layer, entry.cell, size, 1u, CROWDED_CELL, PAIR_TESTS);
    }
}

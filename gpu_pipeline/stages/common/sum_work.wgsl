// Reads: layers, rows and cells. Writes: the cell at fault in each layer that has just passed its budget.
// Publishes: the work charged to those still going, which stops a batch that has too much.

#include "runtime/publish.wgsl"
#include "stages/common/claims.wgsl"
#include "stages/common/owner.wgsl"

// Above any budget, and small enough for the threads' sums to be added without overflow.
const MOST_PER_THREAD = 0xffffffu;

struct Slots {
    layers: u32,
    rows: u32,
    total: u32,
}

@group(0) @binding(0) var<uniform> slots: Slots;
@group(0) @binding(1) var<storage, read_write> layers: array<Layer>;
@group(0) @binding(2) var<storage, read_write> extents: array<Extent>;
@group(0) @binding(3) var<uniform> batch: Batch;
@group(0) @binding(4) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(5) var<storage, read> rows: array<Row>;
@group(0) @binding(6) var<storage, read> cells: array<Cell>;

var<workgroup> total: atomic<u32>;

fn locate_blamed_cell(layer: u32) {
    let claim = atomicLoad(&layers[layer].cell_claim);
    if claim == 0u {
        return;
    }
    let cell = claimed(claim);
    let number = owner_of(cell, length_of(extents[slots.rows]));
    let row = rows[number];
    layers[layer].place = row.origin + vec2i(i32((cell - owner_offsets[number]) << row.column_shift), 0);
    layers[layer].reach = vec2i(vec2u(row.column_shift, row.row_shift));
    layers[layer].limit = batch.most_work;
    if (atomicLoad(&layers[layer].status) & (CROWDED_SEGMENT | CUT_SHORT)) != CROWDED_SEGMENT {
        atomicStore(&layers[layer].amount, cells[cell + 1u].members - cells[cell].members);
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        atomicStore(&total, 0u);
    }
    workgroupBarrier();
    var sum = 0u;
    for (var layer = lane; layer < length_of(extents[slots.layers]); layer += WORKGROUP) {
        if has_failed(layer) {
            locate_blamed_cell(layer);
        } else {
            sum = add_saturating(sum, atomicLoad(&layers[layer].work));
        }
    }
    atomicAdd(&total, min(sum, MOST_PER_THREAD));
    workgroupBarrier();
    if lane == 0u {
        publish(slots.total, atomicLoad(&total));
    }
}

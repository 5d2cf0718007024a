// Reads: the depths, and the running number of cells kept. Writes: those cells.

#include "stages/depths/cells.wgsl"

@group(0) @binding(0) var<uniform> slab: Slab;
@group(0) @binding(1) var<uniform> node_count: Extent;
@group(0) @binding(2) var<storage, read> depths: array<i32>;
@group(0) @binding(3) var<storage, read> cell_offsets: array<u32>;
@group(0) @binding(4) var<storage, read_write> cell_nodes: array<i32>;
@group(0) @binding(5) var<storage, read_write> cell_depths: array<CellDepths>;

#for_each node below node_count
fn main() {
    let cell = cell_offsets[node];
    if cell_offsets[node + 1u] != cell {
        cell_nodes[cell] = slab.first_node + i32(node);
        cell_depths[cell] = packed(cell_at(i32(node)));
    }
}

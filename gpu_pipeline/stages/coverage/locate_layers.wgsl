// Reads: the tree, from each layer's first root down. Writes: where each layer's runs begin, and the last ends.

#include "stages/coverage/records.wgsl"

@group(0) @binding(0) var<uniform> raster: Raster;
@group(0) @binding(1) var<uniform> layer_count: Extent;
@group(0) @binding(2) var<storage, read> first_branches: array<u32>;
@group(0) @binding(3) var<storage, read> first_twigs: array<u32>;
@group(0) @binding(4) var<storage, read> first_leaves: array<u32>;
@group(0) @binding(5) var<storage, read> run_offsets: array<u32>;
@group(0) @binding(6) var<storage, read_write> layer_runs: array<u32>;

fn first_run(layer: u32) -> u32 {
    return run_offsets[first_leaves[first_twigs[first_branches[layer * raster.roots_per_layer]]]];
}

#for_each index below layer_count
fn main() {
    layer_runs[index + 1u] = first_run(index + 1u);
    if index == 0u {
        layer_runs[0] = 0u;
    }
}

// Reads: leaves, and the places of those that start a run. Writes: runs.

#include "stages/coverage/records.wgsl"

@group(0) @binding(0) var<uniform> raster: Raster;
@group(0) @binding(1) var<uniform> leaf_count: Extent;
@group(0) @binding(2) var<storage, read> leaf_pixels: array<u32>;
@group(0) @binding(3) var<storage, read> coverage: array<i32>;
@group(0) @binding(4) var<storage, read> run_offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> runs: array<Run>;

#for_each index below leaf_count
fn main() {
    if run_offsets[index] != run_offsets[index + 1u] {
        runs[run_offsets[index]] = Run(leaf_pixels[index], grey_of(coverage[index + 1u], raster));
    }
}

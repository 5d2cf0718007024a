// Reads: the coverage before each leaf. Writes: 1 for the leaves at which a run starts.

#include "stages/coverage/records.wgsl"

@group(0) @binding(0) var<uniform> raster: Raster;
@group(0) @binding(1) var<uniform> leaf_count: Extent;
@group(0) @binding(2) var<storage, read> leaf_pixels: array<u32>;
@group(0) @binding(3) var<storage, read> coverage: array<i32>;
@group(0) @binding(4) var<storage, read_write> run_offsets: array<u32>;

#for_each index below leaf_count
fn main() {
    let changes = grey_of(coverage[index], raster) != grey_of(coverage[index + 1u], raster);
    run_offsets[index] = u32(changes || leaf_pixels[index] == 0u || leaf_pixels[index] == raster.size);
}

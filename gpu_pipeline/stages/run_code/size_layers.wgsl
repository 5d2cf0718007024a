// Reads: the places of the runs' bits. Writes: each layer's size, since each begins on a whole 32 bits.

#include "stages/run_code/records.wgsl"

@group(0) @binding(0) var<uniform> layer_count: Extent;
@group(0) @binding(1) var<storage, read> layer_runs: array<u32>;
@group(0) @binding(2) var<storage, read> bit_offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> layer_starts: array<u32>;
@group(0) @binding(4) var<storage, read_write> totals: array<Totals>;

#for_each index below layer_count
fn main() {
    let bits = bit_offsets[layer_runs[index + 1u]] - bit_offsets[layer_runs[index]];
    layer_starts[index] = divide_up(bits, 32u);
    atomicAdd(&totals[index].bits, bits);
}

// Reads: runs, and the places of their bits. Writes: the whole output, as zeros but for the runs' full pieces.
// A thread takes 32 bits of the output, since one run may have tens of thousands of pieces.

#include "stages/common/owner.wgsl"
#include "stages/run_code/runs.wgsl"

@group(0) @binding(3) var<uniform> output_count: Extent;
@group(0) @binding(4) var<uniform> layer_count: Extent;
@group(0) @binding(5) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(6) var<storage, read> layer_runs: array<u32>;
@group(0) @binding(7) var<storage, read> bit_offsets: array<u32>;
@group(0) @binding(8) var<storage, read_write> output: array<u32>;

fn run_at(bit: u32, first: u32, stop: u32) -> u32 {
    var low = first;
    var high = stop;
    while low + 1u < high {
        let middle = low + (high - low) / 2u;
        if bit_offsets[middle] <= bit {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

fn full_pieces_in(index: u32) -> u32 {
    let layer = owner_of(index, length_of(layer_count));
    let stop = layer_runs[layer + 1u];
    let first_bit = bit_offsets[layer_runs[layer]] + 32u * (index - owner_offsets[layer]);
    var run = run_at(first_bit, layer_runs[layer], stop);
    var bits = 0u;
    for (var shift = 0u; shift < 32u; shift += 8u) {
        // Every run with pixels takes a byte at least, so one step is enough.
        if run + 1u < stop && bit_offsets[run + 1u] <= first_bit + shift {
            run++;
        }
        let within = first_bit + shift - bit_offsets[run];
        let pieces = full_pieces_of(runs[run].grey, length_of_run(run));
        if within < 8u * pieces.bytes {
            bits |= ((pieces.pattern >> (within % 32u)) & 255u) << shift;
        }
    }
    return bits;
}

#for_each index below output_count
fn main() {
    var bits = 0u;
    if code.kind == ANYCUBIC {
        bits = full_pieces_in(index);
    }
    output[index] = bits;
}

// Reads: runs, and the places of their bits. Writes: each run's word into the zeros left for it, and each layer's totals.
// A thread takes several runs, so that few atomics meet in the totals.

#include "stages/common/owner.wgsl"
#include "stages/common/wide.wgsl"
#include "stages/run_code/words.wgsl"

@group(0) @binding(5) var<uniform> layer_count: Extent;
@group(0) @binding(6) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(7) var<storage, read> bit_offsets: array<u32>;
@group(0) @binding(8) var<storage, read> layer_starts: array<u32>;
@group(0) @binding(9) var<storage, read_write> output: array<atomic<u32>>;
@group(0) @binding(10) var<storage, read_write> totals: array<Totals>;

struct Sums {
    pixels: u32,
    lit_pixels: u32,
    lit: Wide,
    check: u32,
    output: u32,
}

fn add_to_totals(layer: u32, sums: Sums) {
    atomicAdd(&totals[layer].pixels, sums.pixels);
    atomicAdd(&totals[layer].lit_pixels, sums.lit_pixels);
    atomicAdd(&totals[layer].output_sum, sums.output);
    let lit = add(widen(atomicAdd(&totals[layer].lit_low, sums.lit.low)), sums.lit);
    if lit.high != 0u {
        atomicAdd(&totals[layer].lit_high, lit.high);
    }
    if atomicAdd(&totals[layer].check_low, sums.check) > ~sums.check {
        atomicAdd(&totals[layer].check_high, 1u);
    }
}

// Returns the sum of what it added to the output.
fn put(bits: vec2u, first: u32, shift: u32) -> u32 {
    let parts = vec3u(bits << vec2u(shift), 0u) | vec3u(0u, (bits >> vec2u(1u)) >> vec2u(31u - shift));
    for (var part = 0u; part < 3u; part++) {
        if parts[part] != 0u {
            atomicOr(&output[first + part], parts[part]);
        }
    }
    return parts.x + parts.y + parts.z;
}

fn rotated_left(bits: u32, shift: u32) -> u32 {
    return (bits << shift) | ((bits >> 1u) >> (31u - shift));
}

// What full pieces add to the output's sum. It is worked out and not read, so that it checks their writing too.
fn sum_of(pieces: FullPieces, shift: u32) -> u32 {
    let rest = pieces.pattern & ((1u << (8u * (pieces.bytes % 4u))) - 1u);
    return pieces.bytes / 4u * rotated_left(pieces.pattern, shift) + rotated_left(rest, shift);
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = group_index(group) * TILE + lane * (TILE / WORKGROUP);
    let stop = min(first + TILE / WORKGROUP, length_of(run_count));
    if first >= stop {
        return;
    }
    var layer = owner_of(first, length_of(layer_count));
    var sums = Sums();
    for (var index = first; index < stop; index++) {
        if index == owner_offsets[layer + 1u] {
            add_to_totals(layer, sums);
            sums = Sums();
            layer++;
        }
        let word = word_of(index);
        let length = length_of_run(index);
        let pieces = full_pieces_of(runs[index].grey, length);
        let start = bit_offsets[index] - bit_offsets[owner_offsets[layer]];
        let bit = start + 8u * pieces.bytes;
        sums.output += sum_of(pieces, start % 32u);
        sums.output += put(word.bits, layer_starts[layer] + bit / 32u, bit % 32u);
        sums.pixels += length;
        sums.lit_pixels += select(length, 0u, runs[index].grey == 0u);
        sums.lit = add(sums.lit, multiply_unsigned(runs[index].grey, length));
        sums.check += word.check;
    }
    add_to_totals(layer, sums);
}

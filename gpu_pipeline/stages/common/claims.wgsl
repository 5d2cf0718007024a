// A claim names a cell or a piece as a layer's culprit. The highest rank wins, and then the lowest number.

#include "stages/common/status.wgsl"

const CLAIM_BITS = 27u;
const CLAIM_MASK = (1u << CLAIM_BITS) - 1u;
const TOP_RANK = 31u;

fn claim_of(rank: u32, number: u32) -> u32 {
    return (rank << CLAIM_BITS) | (~number & CLAIM_MASK);
}

fn claimed(claim: u32) -> u32 {
    return ~claim & CLAIM_MASK;
}

fn blame_cell(layer: u32, rank: u32, cell: u32) {
    // Layers that will not fail make claims too, and a load is cheaper than a contended write.
    if atomicLoad(&layers[layer].cell_claim) < claim_of(rank, cell) {
        atomicMax(&layers[layer].cell_claim, claim_of(rank, cell));
    }
}

// Why a piece is blamed, from the least to the most telling.
const AT_FAULT = 1u;
const CROWDED = 2u;
const MOVED = 3u;

// The lowest bit of the rank says which end is meant.
fn blame_piece(layer: u32, why: u32, piece: u32, at_end: bool) {
    atomicMax(&layers[layer].piece_claim, claim_of(2u * why + u32(at_end), piece));
}

// Turns a layer's claim on one of `pieces` into its place, in a kernel after those that make claims.

#include "stages/common/claims.wgsl"

fn locate_blamed_piece(layer: u32) {
    let claim = atomicLoad(&layers[layer].piece_claim);
    if claim != 0u {
        let piece = pieces[claimed(claim)];
        let at_end = ((claim >> CLAIM_BITS) & 1u) != 0u;
        layers[layer].place = select(piece.start, piece.end, at_end);
        layers[layer].reach = select(piece.end, piece.start, at_end);
    }
}

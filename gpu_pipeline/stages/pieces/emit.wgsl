// Reads: what `choose` does, and its scanned result. Writes: pieces, and which layers rounded one.

#include "stages/pieces/stretch.wgsl"

@group(0) @binding(10) var<storage, read> piece_offsets: array<u32>;
@group(0) @binding(11) var<storage, read_write> pieces: array<Segment>;

fn note_rounding(piece: Segment) {
    let layer = &layers[piece.layer];
    if atomicLoad(&(*layer).rounded) == 0u && atomicExchange(&(*layer).rounded, 1u) == 0u {
        (*layer).place = piece.start;
    }
}

#for_each index below stretch_count
fn main() {
    let stretch = stretch_at(index);
    let slot = piece_offsets[stretch.slot];
    require_consistent(piece_offsets[stretch.slot + 1u] - slot == u32(stretch.kept));
    if stretch.kept {
        pieces[slot] = stretch.piece;
        if stretch.rounded {
            note_rounding(stretch.piece);
        }
    }
}

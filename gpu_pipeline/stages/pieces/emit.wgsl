// Reads: what `choose` does, and its scanned result. Writes: pieces, and which layers rounded one.

#include "stages/common/claims.wgsl"
#include "stages/pieces/stretch.wgsl"

@group(0) @binding(10) var<storage, read> piece_offsets: array<u32>;
@group(0) @binding(11) var<storage, read_write> pieces: array<Segment>;

fn note_rounding(stretch: Stretch, piece: u32) {
    let layer = stretch.piece.layer;
    if atomicLoad(&layers[layer].rounded) == 0u {
        atomicStore(&layers[layer].rounded, 1u);
    }
    if round_number.count == batch.most_rounds {
        blame_piece(layer, MOVED, piece, stretch.rounded_at_end);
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
            note_rounding(stretch, slot);
        }
    }
}

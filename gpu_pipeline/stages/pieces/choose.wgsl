// Reads: segments, their covers and their stops. Writes: 1 for each stretch that is boundary, else 0,
// and how much of each layer's outline is misdirected.

#include "stages/pieces/stretch.wgsl"

@group(0) @binding(10) var<storage, read_write> piece_offsets: array<u32>;

fn note_misdirected(piece: Segment) {
    let size = vec2u(abs(piece.end - piece.start));
    if atomicLoad(&layers[piece.layer].misdirected) < MOST_MISDIRECTED {
        atomicAdd(&layers[piece.layer].misdirected, min(max(size.x, size.y), MOST_MISDIRECTED));
    }
}

#for_each index below stretch_count
fn main() {
    let stretch = stretch_at(index);
    piece_offsets[stretch.slot] = u32(stretch.kept);
    if stretch.misdirected && batch.fill_rule == NONZERO && round_number.count == 0u {
        note_misdirected(stretch.piece);
    }
}

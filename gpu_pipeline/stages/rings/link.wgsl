// Reads: pieces and their hash chains. Writes: each piece's successor, and how that one is arrived at.
// If every piece finds a successor of its own, the output is closed and the successors are a permutation.

#include "stages/common/claims.wgsl"
#include "stages/rings/buckets.wgsl"

@group(0) @binding(0) var<uniform> piece_count: Extent;
@group(0) @binding(1) var<storage, read> pieces: array<Segment>;
@group(0) @binding(2) var<storage, read> buckets: array<u32>;
@group(0) @binding(3) var<storage, read> chains: array<u32>;
@group(0) @binding(4) var<storage, read_write> successors: array<u32>;
@group(0) @binding(5) var<storage, read_write> arrivals: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> layers: array<Layer>;

fn fail_to_link(layer: u32, piece: u32, at_end: bool) {
    fail(layer, UNLINKED);
    atomicAdd(&layers[layer].amount, 1u);
    blame_piece(layer, AT_FAULT, piece, at_end);
}

#for_each index below piece_count
fn main() {
    let piece = pieces[index];
    let along = piece.end - piece.start;

    // The sharpest left turn keeps bodies that touch at a corner apart.
    var best = NONE;
    var best_side = -2;
    var best_direction = vec2i();
    var link = buckets[bucket_of(piece.end, piece.layer)];
    for (var turns = 0u; link != 0u && turns < MOST_TURNS; turns++) {
        let candidate = pieces[link - 1u];
        if all(candidate.start == piece.end) {
            let direction = candidate.end - candidate.start;
            let side = turn(along, direction);
            if side > best_side || (side == best_side && turn(best_direction, direction) > 0) {
                best = link - 1u;
                best_side = side;
                best_direction = direction;
            }
        }
        link = chains[link - 1u];
    }

    successors[index] = best;
    let doubles_back = best_side == 0 && any(sign(best_direction) != sign(along));
    if link != 0u {
        fail(piece.layer, LONG_CHAIN);
        blame_piece(piece.layer, CROWDED, index, true);
    } else if best == NONE || doubles_back {
        fail_to_link(piece.layer, index, true);
    } else if atomicExchange(&arrivals[best], select(TURNING, STRAIGHT, best_side == 0)) != UNREACHED {
        // Which of two pieces arrives second depends on timing, but their successor does not.
        fail_to_link(piece.layer, best, false);
    }
}

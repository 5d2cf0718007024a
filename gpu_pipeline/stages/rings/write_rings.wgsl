// Reads: pieces, their places and the scanned ring sizes.
// Writes: points in ring order, where each ring starts, each layer's number of rings, and where it failed.

#include "stages/common/locate_piece.wgsl"
#include "stages/rings/runs.wgsl"

@group(0) @binding(0) var<uniform> piece_count: Extent;
@group(0) @binding(1) var<storage, read> pieces: array<Segment>;
@group(0) @binding(2) var<storage, read> places: array<RingPlace>;
@group(0) @binding(3) var<storage, read> ring_sizes: array<RingSize>;
@group(0) @binding(4) var<storage, read_write> points: array<vec2i>;
@group(0) @binding(5) var<storage, read_write> ring_starts: array<u32>;
@group(0) @binding(6) var<storage, read_write> layers: array<Layer>;

#for_each index below piece_count
fn main() {
    let piece = pieces[index];
    let place = places[index];
    let before = ring_sizes[index];
    let after = ring_sizes[index + 1u];
    let size = size_led_by(index, place);
    require_consistent(after.rings - before.rings == size.rings && after.points - before.points == size.points);
    if index + 1u == layers[piece.layer].first_piece + layers[piece.layer].piece_count {
        layers[piece.layer].ring_count = after.rings - ring_sizes[layers[piece.layer].first_piece].rings;
        locate_blamed_piece(piece.layer);
    }
    // The end of the last ring. The host finds it there only if the layers' numbers of rings are right.
    if index + 1u == length_of(piece_count) {
        ring_starts[after.rings] = after.points;
    }

    if place.leader == index {
        ring_starts[before.rings] = before.points;
        points[before.points] = piece.start;
    } else if place.leader != NONE && !has_failed(piece.layer) {
        // Negative positions count back from the ring's end.
        let origin = ring_sizes[place.leader + u32(place.position < 0)].points;
        points[i32(origin) + place.position] = piece.start;
    }
}

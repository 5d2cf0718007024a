// Reads: the tree of one set. Lists: each concave corner with the edges whose nearest point lies within the
// distance, and about square to the outline on its inner side. The host decides which of those are chords.

#include "stages/search/listing.wgsl"

// Above the lean that the host allows, by far more than any error of floats.
const LEAN = 0.06;

fn direction_of(vector: vec2i) -> vec2f {
    return normalize(vec2f(vector));
}

fn way_to(edge: RingEdge, point: vec2i) -> vec2f {
    let along = edge.end - edge.start;
    let away = point - edge.start;
    let ahead = dot_product(along, away);
    let square = dot_product(along, along);
    if sign_of(ahead) <= 0 {
        return vec2f(-away);
    }
    if !is_below(ahead, square) {
        return vec2f(along - away);
    }
    return vec2f(vec2i(along.y, -along.x)) * (as_float(cross_product(along, away)) / as_float(square));
}

#for_each index below query_count
fn main() {
    let own = ring_edges[index];
    let before = ring_edges[select(index, owner_offsets[own.ring + 1u], index == owner_offsets[own.ring]) - 1u];
    if turn(before.end - before.start, own.end - own.start) > 0 {
        return;
    }
    let arriving = direction_of(before.end - before.start);
    let leaving = direction_of(own.end - own.start);
    let inward = (arriving + leaving).yx * vec2f(-1.0, 1.0) + arriving - leaving;
    let distance = f32(search.distance);
    var sought = square_around(own.start, search.distance);
    if dot(arriving, leaving) > 0.9 {
        // A gentle corner's chords lie close to its two normals.
        let first = vec2i(distance * vec2f(-arriving.y, arriving.x));
        let last = vec2i(distance * vec2f(-leaving.y, leaving.x));
        sought = box_around(own.start, first, last, search.distance / 8 + 2);
    }
    var walk = walk_in(own.slot);
    while is_walking(walk) {
        let number = advance(&walk, sought);
        if number == NONE {
            continue;
        }
        let way = way_to(ring_edges[number], own.start);
        let width = length(way);
        let is_square = dot(arriving, way) >= -LEAN * width && dot(leaving, way) <= LEAN * width;
        if is_square && dot(inward, way) > 0.0 && width > f32(HAIRLINE - 1) && width < 1.001 * distance {
            list(Pair(index, number));
        }
    }
    if !has_arrived(walk) {
        give_up(own.slot);
    }
}

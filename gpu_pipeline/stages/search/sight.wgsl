// Reads: looks, and the tree of a region and of a target in it. Writes: 1 for each look that reaches its eye and
// sees some of the target from there, with no edge of the region in the way.
//
// A thread has one sector of one look, and tries the target's nearest point in it.

#include "stages/search/walk.wgsl"

@group(0) @binding(6) var<storage, read> looks: array<Look>;
@group(0) @binding(7) var<storage, read_write> sightings: array<atomic<u32>>;

// Sectors begin at the whole points of a square from -4 to 4, counter-clockwise from (4, -4).
fn border(sector: u32) -> vec2i {
    let first = vec2i(4, i32(sector % 8u) - 4);
    let turned = select(first, vec2i(-first.y, first.x), (sector & 8u) != 0u);
    return select(turned, -turned, (sector & 16u) != 0u);
}

fn way_to(edge: RingEdge, point: vec2i) -> vec2i {
    let along = edge.end - edge.start;
    let part = Fraction(dot_product(along, point - edge.start), dot_product(along, along));
    if sign_of(part.numerator) <= 0 {
        return edge.start - point;
    }
    if !is_below(part.numerator, part.denominator) {
        return edge.end - point;
    }
    return edge.start - point + vec2i(nearest(halves_along(along.x, part)), nearest(halves_along(along.y, part)));
}

// An eye may lie on the outline. With `spares_near`, nothing within a hairline of it blocks its view.
fn is_in_sight(layer: u32, a: vec2i, b: vec2i, spares_near: bool) -> bool {
    var walk = walk_in(layer);
    while is_walking(walk) {
        let number = advance(&walk, box_of(a, b));
        if number != NONE {
            let c = ring_edges[number].start;
            let d = ring_edges[number].end;
            let straddles = (turn(b - a, c - a) > 0) != (turn(b - a, d - a) > 0);
            let crosses = straddles && (turn(d - c, a - c) > 0) != (turn(d - c, b - c) > 0);
            if crosses && !(spares_near && is_near(d - c, a - c, HAIRLINE)) {
                return false;
            }
        }
    }
    if !has_arrived(walk) {
        give_up(layer);
    }
    return true;
}

#for_each index below query_count
fn main() {
    let look = looks[index / SECTORS];
    let first = border(index % SECTORS);
    let last = border(index % SECTORS + 1u);
    let scale = search.distance / 4 + 1;
    let sought = box_around(look.eye, scale * first, scale * last, 1);
    let farthest = multiply(search.distance, search.distance);
    var least = farthest;
    var shortest = vec2i();
    var walk = walk_in(search.layers + look.layer);
    while is_walking(walk) {
        let number = advance(&walk, sought);
        if number == NONE {
            continue;
        }
        let way = way_to(ring_edges[number], look.eye);
        let is_within = all(way == vec2i()) || (turn(first, way) >= 0 && turn(last, way) < 0);
        let is_ahead = all(look.ahead == vec2i()) || sign_of(dot_product(look.ahead, way)) > 0;
        if is_within && is_ahead && is_below(dot_product(way, way), least) {
            least = dot_product(way, way);
            shortest = way;
        }
    }
    if !has_arrived(walk) {
        give_up(look.layer);
    }
    if !is_below(least, farthest) || !is_in_sight(look.layer, look.origin, look.eye, false) {
        return;
    }
    if is_in_sight(look.layer, look.eye, look.eye + shortest, true) {
        atomicStore(&sightings[index / SECTORS], 1u);
    }
}

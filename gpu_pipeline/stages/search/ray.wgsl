// Finds the smallest ring that a ray to the left from a point crosses an odd number of times.

#include "stages/search/walk.wgsl"

@group(0) @binding(6) var<storage, read> doubled_areas: array<Wide>;

struct Around {
    ring: u32,
    // Whether no edge lies within the clearance.
    is_clear: bool,
    is_known: bool,
}

// The second ring may be NONE.
fn smaller(ring: u32, other: u32) -> u32 {
    if other == NONE || is_below(magnitude(doubled_areas[ring]), magnitude(doubled_areas[other])) {
        return ring;
    }
    return other;
}

fn ring_around(slot: u32, point: vec2i, clearance: i32) -> Around {
    var ray = square_around(point, clearance);
    ray.low.x = -LARGEST;
    var found = Around(NONE, true, false);
    // A ring's edges follow each other, so its crossings are complete once another's begin.
    var entered = NONE;
    var walk = walk_in(slot);
    while is_walking(walk) {
        let number = advance(&walk, ray);
        if number == NONE {
            continue;
        }
        let edge = ring_edges[number];
        let start = edge.start - point;
        let end = edge.end - point;
        if clearance > 0 && max(start.x, end.x) >= -clearance && is_near(end - start, -start, clearance) {
            found.is_clear = false;
        }
        if (start.y > 0) != (end.y > 0) && (turn(start, end) < 0) == (end.y > start.y) {
            if entered != NONE && entered != edge.ring {
                found.ring = smaller(entered, found.ring);
            }
            entered = select(edge.ring, NONE, entered == edge.ring);
        }
    }
    if entered != NONE {
        found.ring = smaller(entered, found.ring);
    }
    found.is_known = has_arrived(walk);
    return found;
}

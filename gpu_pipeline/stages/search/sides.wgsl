// Reads: the tree of some polygons and of the region that they are parts of.
// Writes: for each edge of the polygons, whether its middle is within the distance of the region's outline.

#include "stages/search/walk.wgsl"

@group(0) @binding(6) var<storage, read_write> answers: array<u32>;

#for_each index below query_count
fn main() {
    let own = ring_edges[index];
    let along = own.end - own.start;
    var side = 0u;
    if is_below(multiply(HAIRLINE, HAIRLINE), dot_product(along, along)) {
        side = HELD;
        let middle = own.start + (along >> vec2u(1u));
        var walk = walk_in(search.layers + own.slot);
        while is_walking(walk) {
            let number = advance(&walk, square_around(middle, search.distance + 1));
            if number == NONE {
                continue;
            }
            // In half steps, the middle is exact.
            let edge = ring_edges[number];
            if is_near(2 * (edge.end - edge.start), 2 * (own.start - edge.start) + along, 2 * search.distance) {
                side = FREE;
                walk.at = walk.stop;
            }
        }
        if !has_arrived(walk) {
            give_up(own.slot);
        }
    }
    answers[index] = side;
}

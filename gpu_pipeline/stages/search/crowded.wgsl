// Reads: the tree of one set. Writes: 1 for each layer in which a corner is within the distance of another ring.

#include "stages/search/walk.wgsl"

@group(0) @binding(6) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(7) var<storage, read_write> marks: array<atomic<u32>>;

#for_each index below query_count
fn main() {
    let own = ring_edges[index];
    var walk = walk_in(own.slot);
    while is_walking(walk) {
        let number = advance(&walk, square_around(own.start, search.distance));
        if number == NONE {
            continue;
        }
        let edge = ring_edges[number];
        if edge.ring == own.ring {
            skip_to(&walk, owner_offsets[own.ring + 1u]);
        } else if is_near(edge.end - edge.start, own.start - edge.start, search.distance) {
            atomicStore(&marks[own.slot], 1u);
            return;
        }
    }
    if !has_arrived(walk) {
        give_up(own.slot);
    }
}

// Reads: the tree of two sets. Lists: the pairs of a ring of each, of which one has a corner within the layer's
// reach of the other. A pair may come more than once.

#include "stages/search/listing.wgsl"

@group(0) @binding(8) var<storage, read> reaches: array<i32>;
@group(0) @binding(9) var<storage, read_write> seen: array<atomic<u32>>;

#for_each index below query_count
fn main() {
    let own = ring_edges[index];
    let layer = own.slot % search.layers;
    let reach = reaches[layer];
    var walk = walk_in((own.slot + search.layers) % (2u * search.layers));
    while is_walking(walk) {
        let number = advance(&walk, square_around(own.start, reach));
        if number == NONE {
            continue;
        }
        let edge = ring_edges[number];
        if is_near(edge.end - edge.start, own.start - edge.start, reach) {
            // One ring and the row tell the other, so no pair is ever mistaken for one that was listed.
            let pair = Pair(min(own.ring, edge.ring), max(own.ring, edge.ring));
            let row = (scramble(pair.one) + pair.other) & search.hash_mask;
            if atomicExchange(&seen[row], pair.one + 1u) != pair.one + 1u {
                list(pair);
            }
            skip_to(&walk, owner_offsets[edge.ring + 1u]);
        }
    }
    if !has_arrived(walk) {
        give_up(layer);
    }
}

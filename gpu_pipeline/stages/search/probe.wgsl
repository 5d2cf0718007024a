// Reads: the tree of two sets. Writes: for each outer of the first, how many of its probes lie well inside both
// its own polygon and the second set, up to about CONFIRMED.
//
// One such probe proves an overlap wider than a hairline. But nothing checks this stage, so it takes two.

#include "stages/search/ray.wgsl"
#include "stages/move_edges/records.wgsl"

// Half a hairline, and the rounding of an intersection and of its offset.
const CLEARANCE = 6;

@group(0) @binding(7) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(8) var<storage, read_write> marks: array<atomic<u32>>;

#for_each index below query_count
fn main() {
    // All rings have their first probe before any has its second, so that most need no more than two.
    let rings = length_of(query_count) / PROBES_PER_RING;
    let ring = index % rings;
    if sign_of(doubled_areas[ring]) <= 0 || atomicLoad(&marks[ring]) >= CONFIRMED {
        return;
    }
    let probe = index / rings;
    let size = owner_offsets[ring + 1u] - owner_offsets[ring];
    let edge = ring_edges[owner_offsets[ring] + times(size, ratio(i32(probe), i32(PROBES_PER_RING))).floor];
    let along = edge.end - edge.start;
    // Shallow probes suit thin walls, and deep ones slopes that lean out all round.
    let depth = 1024 >> (2u * (probe % 4u));
    let point = edge.start + (along >> vec2u(1u)) + scaled_to(vec2i(-along.y, along.x), depth).vector;
    let below = ring_around(search.layers + edge.slot, point, CLEARANCE);
    var own = Around(NONE, false, true);
    if below.is_known && below.is_clear && below.ring != NONE && sign_of(doubled_areas[below.ring]) > 0 {
        own = ring_around(edge.slot, point, CLEARANCE);
    }
    if !below.is_known || !own.is_known {
        give_up(edge.slot);
    } else if own.is_clear && own.ring == ring {
        atomicAdd(&marks[ring], 1u);
    }
}

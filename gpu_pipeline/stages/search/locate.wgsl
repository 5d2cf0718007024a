// Reads: points, and the tree of one set. Writes: the innermost ring around each point, or NONE.

#include "stages/search/ray.wgsl"

@group(0) @binding(7) var<storage, read> spots: array<Spot>;
@group(0) @binding(8) var<storage, read_write> answers: array<u32>;

#for_each index below query_count
fn main() {
    let around = ring_around(spots[index].layer, spots[index].point, 0);
    answers[index] = around.ring;
    if !around.is_known {
        give_up(spots[index].layer);
    }
}

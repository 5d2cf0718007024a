// Reads: the table of sides.
// Writes: the first side on each side's edge, and for that first a tally, which is 1 unless the edge is odd.

#include "stages/survey/side_table.wgsl"

@group(0) @binding(5) var<storage, read_write> edge_of_side: array<u32>;
@group(0) @binding(6) var<storage, read_write> edge_tallies: array<atomic<u32>>;

#for_each index below step_count
fn main() {
    let side = survey_step.first + index;
    if is_collapsed(side / 3u) {
        edge_of_side[side] = NO_EDGE;
        return;
    }
    let edge = first_with(key_of(side));
    edge_of_side[side] = edge;
    if edge != side {
        atomicAdd(&edge_tallies[edge], select(1u, 2u, survey_corners[edge] == survey_corners[side]));
    }
}

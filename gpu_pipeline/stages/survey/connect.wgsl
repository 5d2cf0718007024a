// Reads: edges, and the ends of the odd ones. Writes: 1 for each near side, and the forest that the others make.

#include "stages/survey/forest.wgsl"

@group(0) @binding(4) var<storage, read> survey_corners: array<u32>;
@group(0) @binding(5) var<storage, read> edge_of_side: array<u32>;
@group(0) @binding(6) var<storage, read> odd_vertices: array<u32>;
@group(0) @binding(7) var<storage, read_write> near_offsets: array<u32>;

#for_each index below step_count
fn main() {
    let side = survey_step.first + index;
    let near = odd_vertices[survey_corners[side]] | odd_vertices[survey_corners[next_side(side)]];
    near_offsets[side] = near;
    if near == 0u && edge_of_side[side] < side {
        join(side / 3u, edge_of_side[side] / 3u);
    }
}

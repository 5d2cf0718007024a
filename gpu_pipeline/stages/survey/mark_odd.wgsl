// Reads: the edges' tallies. Writes: 1 for each vertex at the end of an odd edge.

#include "stages/survey/records.wgsl"

@group(0) @binding(0) var<uniform> survey_step: Step;
@group(0) @binding(1) var<uniform> step_count: Extent;
@group(0) @binding(2) var<storage, read> survey_corners: array<u32>;
@group(0) @binding(3) var<storage, read> edge_of_side: array<u32>;
@group(0) @binding(4) var<storage, read> edge_tallies: array<u32>;
@group(0) @binding(5) var<storage, read_write> odd_vertices: array<atomic<u32>>;

#for_each index below step_count
fn main() {
    let side = survey_step.first + index;
    if edge_of_side[side] == side && edge_tallies[side] != 1u {
        atomicStore(&odd_vertices[survey_corners[side]], 1u);
        atomicStore(&odd_vertices[survey_corners[next_side(side)]], 1u);
    }
}

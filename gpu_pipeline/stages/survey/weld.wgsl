// Reads: the table of vertices. Writes: for each corner, the first vertex in its place.

#include "stages/survey/vertex_table.wgsl"

@group(0) @binding(5) var<storage, read_write> survey_corners: array<u32>;

#for_each index below step_count
fn main() {
    let corner = &survey_corners[survey_step.first + index];
    *corner = first_with(key_of(*corner));
}

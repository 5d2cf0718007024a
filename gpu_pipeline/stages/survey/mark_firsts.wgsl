// Reads: each face's root. Writes: in its place the first face of the core, and 1 for each face that is one.

#include "stages/survey/records.wgsl"

@group(0) @binding(0) var<uniform> survey_step: Step;
@group(0) @binding(1) var<uniform> step_count: Extent;
@group(0) @binding(2) var<storage, read> first_faces: array<u32>;
@group(0) @binding(3) var<storage, read_write> face_cores: array<u32>;
@group(0) @binding(4) var<storage, read_write> core_offsets: array<u32>;

#for_each index below step_count
fn main() {
    let face = survey_step.first + index;
    let first = ~first_faces[face_cores[face]];
    face_cores[face] = first;
    core_offsets[face] = u32(first == face);
}

// Reads: the first face of each face's core, and the scan of those. Writes: in its place, the core's number.

#include "stages/survey/records.wgsl"

@group(0) @binding(0) var<uniform> survey_step: Step;
@group(0) @binding(1) var<uniform> step_count: Extent;
@group(0) @binding(2) var<storage, read> core_offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> face_cores: array<u32>;

#for_each index below step_count
fn main() {
    let core = &face_cores[survey_step.first + index];
    *core = core_offsets[*core];
}

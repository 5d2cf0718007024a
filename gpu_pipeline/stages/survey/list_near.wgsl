// Reads: the scan of the near sides. Writes: their list. Every other side must have one core on both its faces.

#include "stages/survey/records.wgsl"

@group(0) @binding(0) var<uniform> survey_step: Step;
@group(0) @binding(1) var<uniform> step_count: Extent;
@group(0) @binding(2) var<storage, read> near_offsets: array<u32>;
@group(0) @binding(3) var<storage, read> edge_of_side: array<u32>;
@group(0) @binding(4) var<storage, read> face_cores: array<u32>;
@group(0) @binding(5) var<storage, read_write> near_sides: array<u32>;
@group(0) @binding(6) var<storage, read_write> survey_status: array<atomic<u32>>;

#for_each index below step_count
fn main() {
    let side = survey_step.first + index;
    let edge = edge_of_side[side];
    let near = near_offsets[side + 1u] - near_offsets[side];
    if near == 1u {
        near_sides[near_offsets[side]] = side;
    } else if near != 0u || (edge != NO_EDGE && face_cores[side / 3u] != face_cores[edge / 3u]) {
        atomicOr(&survey_status[0], INCONSISTENT);
    }
}

// Reads: steps. Writes: in each node of one level, a bit for each of its parts that holds a step.

#include "stages/coverage/records.wgsl"

@group(0) @binding(0) var<uniform> level: Level;
@group(0) @binding(1) var<uniform> step_count: Extent;
@group(0) @binding(2) var<storage, read> steps: array<Step>;
@group(0) @binding(3) var<storage, read_write> marks: array<atomic<u32>>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index >= length_of(step_count) {
        return;
    }
    let step = steps[index];
    atomicOr(&marks[step.node], bit_of(step.pixel, level.shift));
}

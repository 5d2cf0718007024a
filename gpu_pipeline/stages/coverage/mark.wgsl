// Reads: steps. Writes: in each node of one level, a bit for each of its parts that holds a step.

#include "stages/coverage/records.wgsl"

@group(0) @binding(0) var<uniform> level: Level;
@group(0) @binding(1) var<uniform> step_count: Extent;
@group(0) @binding(2) var<storage, read> steps: array<Step>;
@group(0) @binding(3) var<storage, read_write> marks: array<atomic<u32>>;

#for_each index below step_count
fn main() {
    let step = steps[index];
    atomicOr(&marks[step.node], bit_of(step.pixel, level.shift));
}

// Reads: one level of the tree. Writes: each step's node in the level below, where nodes are in pixel order.

#include "stages/coverage/records.wgsl"

@group(0) @binding(0) var<uniform> level: Level;
@group(0) @binding(1) var<uniform> step_count: Extent;
@group(0) @binding(2) var<storage, read> marks: array<u32>;
@group(0) @binding(3) var<storage, read> first_children: array<u32>;
@group(0) @binding(4) var<storage, read_write> steps: array<Step>;

#for_each index below step_count
fn main() {
    let step = steps[index];
    let before = marks[step.node] & (bit_of(step.pixel, level.shift) - 1u);
    steps[index].node = first_children[step.node] + countOneBits(before);
}

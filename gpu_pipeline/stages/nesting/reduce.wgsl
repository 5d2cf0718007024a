// Reads: brackets, or sums of them. Writes: the sum of each partition.

#include "stages/nesting/records.wgsl"

@group(0) @binding(0) var<uniform> part_count: Extent;
@group(0) @binding(1) var<uniform> sum_count: Extent;
@group(0) @binding(2) var<storage, read> parts: array<Brackets>;
@group(0) @binding(3) var<storage, read_write> sums: array<Brackets>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index >= length_of(sum_count) {
        return;
    }
    var sum = Brackets();
    for (var part = index * PARTITION; part < min((index + 1u) * PARTITION, length_of(part_count)); part++) {
        sum = followed_by(sum, parts[part]);
    }
    sums[index] = sum;
}

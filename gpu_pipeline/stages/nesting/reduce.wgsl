// Reads: brackets, or sums of them. Writes: the sum of each partition.

#include "stages/nesting/records.wgsl"

@group(0) @binding(0) var<uniform> part_count: Extent;
@group(0) @binding(1) var<uniform> sum_count: Extent;
@group(0) @binding(2) var<storage, read> parts: array<Brackets>;
@group(0) @binding(3) var<storage, read_write> sums: array<Brackets>;

#for_each index below sum_count
fn main() {
    var sum = Brackets();
    for (var part = index * PARTITION; part < min((index + 1u) * PARTITION, length_of(part_count)); part++) {
        sum = followed_by(sum, parts[part]);
    }
    sums[index] = sum;
}

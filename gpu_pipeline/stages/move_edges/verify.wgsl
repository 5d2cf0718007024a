// Reads: joins and their scanned sizes. Writes: the batch's status, if the two disagree.

#include "stages/move_edges/records.wgsl"
#include "stages/common/status.wgsl"

@group(0) @binding(0) var<uniform> source_count: Extent;
@group(0) @binding(1) var<storage, read> joins: array<Join>;
@group(0) @binding(2) var<storage, read> join_offsets: array<u32>;
@group(0) @binding(3) var<storage, read_write> layers: array<Layer>;

#for_each index below source_count
fn main() {
    require_consistent(join_offsets[index + 1u] - join_offsets[index] == joins[index].points);
}

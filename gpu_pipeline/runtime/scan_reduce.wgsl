// Reads: items. Writes: the sum of each tile to partials.

#include "runtime/scan_tile.wgsl"

@group(0) @binding(0) var<uniform> item_count: Extent;
@group(0) @binding(1) var<storage, read> items: array<Item>;
@group(0) @binding(2) var<storage, read_write> partials: array<Item>;

@compute @workgroup_size(SCAN_THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = group_index(group);
    let length = length_of(item_count);
    if tile >= divide_up(length, TILE) {
        return;
    }
    let sums = sum_tile(tile, lane, length);
    if lane == 0u {
        partials[tile] = sums.whole;
    }
}

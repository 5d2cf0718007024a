// Reads: the scanned partials. Writes: items, scanned in place, and their total after the last.

#include "runtime/scan_write.wgsl"

@group(0) @binding(0) var<uniform> item_count: Extent;
@group(0) @binding(1) var<storage, read> partials: array<Item>;
@group(0) @binding(2) var<storage, read_write> items: array<Item>;

@compute @workgroup_size(SCAN_THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = group_index(group);
    let length = length_of(item_count);
    let tiles = divide_up(length, TILE);
    if tile == 0u && lane == 0u {
        items[length] = partials[tiles];
    }
    if tile >= tiles {
        return;
    }
    let sums = sum_tile(tile, lane, length);
    write_prefixes(tile, lane, length, combine(partials[tile], sums.before_thread));
}

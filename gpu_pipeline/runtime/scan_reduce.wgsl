// Reads: items. Writes: the sum of each workgroup's tiles to partials.

#include "runtime/scan_tile.wgsl"

@group(0) @binding(0) var<uniform> item_count: Extent;
@group(0) @binding(1) var<storage, read> items: array<Item>;
@group(0) @binding(2) var<storage, read_write> partials: array<Item>;

@compute @workgroup_size(SCAN_THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let length = length_of(item_count);
    let tiles = tiles_of(group.x, groups.x, length);
    var sum = Item();
    for (var tile = tiles.x; tile < tiles.y; tile++) {
        let first = first_item(tile, lane);
        var own = Item();
        for (var k = 0u; k < ITEMS_PER_THREAD; k++) {
            if first + k < length {
                own = combine(own, items[first + k]);
            }
        }
        sum = combine(sum, sum_threads(own, lane).whole);
        workgroupBarrier();
    }
    if lane == 0u {
        partials[group.x] = sum;
    }
}

// One workgroup scans all of `items`, and publishes the total as a count.
// A total past its capacity empties every extent, so the rest of the recording does nothing.

#include "runtime/scan_write.wgsl"

struct Route {
    length_slot: u32,
    total_slot: u32,
    items_per_element: u32,
}

@group(0) @binding(0) var<uniform> route: Route;
@group(0) @binding(1) var<storage, read_write> items: array<Item>;
@group(0) @binding(2) var<storage, read_write> extents: array<Extent>;

var<workgroup> shared_length: u32;

fn set_count(slot: u32, count: u32) {
    let groups = divide_up(count, WORKGROUP);
    // Even a scan of nothing has a total to write.
    let tiles = max(1u, divide_up(count, TILE));
    extents[slot].groups_x = min(groups, GROUPS_PER_ROW);
    extents[slot].groups_y = divide_up(groups, GROUPS_PER_ROW);
    extents[slot].tiles_x = min(tiles, GROUPS_PER_ROW);
    extents[slot].tiles_y = divide_up(tiles, GROUPS_PER_ROW);
    extents[slot].count = count;
}

fn publish(total: u32) {
    extents[route.total_slot].wanted = max(total, extents[route.total_slot].wanted);
    if total <= extents[route.total_slot].capacity {
        set_count(route.total_slot, total);
        return;
    }
    for (var slot = 0u; slot < arrayLength(&extents); slot++) {
        set_count(slot, 0u);
    }
}

@compute @workgroup_size(SCAN_THREADS)
fn main(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        shared_length = divide_up(length_of(extents[route.length_slot]), route.items_per_element);
    }
    let length = workgroupUniformLoad(&shared_length);

    var carried = Item();
    for (var tile = 0u; tile < divide_up(length, TILE); tile++) {
        let sums = sum_tile(tile, lane, length);
        write_prefixes(tile, lane, length, combine(carried, sums.before_thread));
        carried = combine(carried, sums.whole);
        workgroupBarrier();
    }
    if lane == 0u {
        items[length] = carried;
        publish(weight(carried));
    }
}

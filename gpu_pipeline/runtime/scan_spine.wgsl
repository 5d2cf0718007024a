// One workgroup scans all of `items`, and publishes the total as a count.

#include "runtime/publish.wgsl"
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
        publish(route.total_slot, weight(carried));
    }
}

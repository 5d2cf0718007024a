// Reads: partials. Writes: items, scanned in place, and their total after the last. Publishes: its weight.
// Each workgroup sums the partials before its own for itself, which is quicker than a dispatch to scan them.

#include "runtime/publish.wgsl"
#include "runtime/scan_tile.wgsl"

struct Route {
    length_slot: u32,
    total_slot: u32,
}

@group(0) @binding(0) var<uniform> route: Route;
@group(0) @binding(1) var<storage, read> partials: array<Item>;
@group(0) @binding(2) var<storage, read_write> items: array<Item>;
@group(0) @binding(3) var<storage, read_write> extents: array<Extent>;

var<workgroup> shared_length: u32;

fn sum_partials(count: u32, lane: u32) -> Item {
    let share = divide_up(count, SCAN_THREADS);
    var own = Item();
    for (var index = lane * share; index < min((lane + 1u) * share, count); index++) {
        own = combine(own, partials[index]);
    }
    return sum_threads(own, lane).whole;
}

// Returns the sum of all up to the tile's end.
fn scan_tile(tile: u32, lane: u32, length: u32, before: Item) -> Item {
    let first = first_item(tile, lane);
    // All are read before any is written, since a write takes its neighbours out of the nearest cache.
    var prefixes: array<Item, ITEMS_PER_THREAD>;
    var own = Item();
    for (var k = 0u; k < ITEMS_PER_THREAD; k++) {
        prefixes[k] = own;
        if first + k < length {
            own = combine(own, items[first + k]);
        }
    }
    let sums = sum_threads(own, lane);
    let before_thread = combine(before, sums.before_thread);
    for (var k = 0u; k < ITEMS_PER_THREAD; k++) {
        if first + k < length {
            items[first + k] = combine(before_thread, prefixes[k]);
        }
    }
    return combine(before, sums.whole);
}

@compute @workgroup_size(SCAN_THREADS)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    // A total that overflows empties this count while others read it, but then nothing uses the items.
    if lane == 0u {
        shared_length = length_of(extents[route.length_slot]);
    }
    let length = workgroupUniformLoad(&shared_length);
    let tiles = tiles_of(group.x, groups.x, length);
    let is_last = group.x + 1u == groups.x;
    if tiles.x == tiles.y && !is_last {
        return;
    }
    var sum = sum_partials(group.x, lane);
    for (var tile = tiles.x; tile < tiles.y; tile++) {
        workgroupBarrier();
        sum = scan_tile(tile, lane, length, sum);
    }
    if is_last && lane == 0u {
        items[length] = sum;
        publish(route.total_slot, weight(sum));
    }
}

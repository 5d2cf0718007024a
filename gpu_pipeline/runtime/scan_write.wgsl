// Replaces each of a thread's `items` by the sum of all before it.

#include "runtime/scan_tile.wgsl"

fn write_prefixes(tile: u32, lane: u32, length: u32, before_thread: Item) {
    let first = first_item(tile, lane);
    var running = before_thread;
    for (var k = 0u; k < ITEMS_PER_THREAD; k++) {
        if first + k < length {
            let item = items[first + k];
            items[first + k] = running;
            running = combine(running, item);
        }
    }
}

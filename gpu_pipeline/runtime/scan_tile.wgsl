// Sums one tile of `items` within a workgroup. `combine` need not commute.

#include "runtime/extent.wgsl"

const SCAN_THREADS = 256u;
const ITEMS_PER_THREAD = TILE / SCAN_THREADS;
// Threads are summed in teams, which takes two barriers where a tree would take sixteen.
const TEAM = 16u;

var<workgroup> thread_sums: array<Item, SCAN_THREADS>;
var<workgroup> team_sums: array<Item, TEAM>;

struct TileSums {
    before_thread: Item,
    whole: Item,
}

fn first_item(tile: u32, lane: u32) -> u32 {
    return tile * TILE + lane * ITEMS_PER_THREAD;
}

fn sum_tile(tile: u32, lane: u32, length: u32) -> TileSums {
    let first = first_item(tile, lane);
    var own = Item();
    for (var k = 0u; k < ITEMS_PER_THREAD; k++) {
        if first + k < length {
            own = combine(own, items[first + k]);
        }
    }
    thread_sums[lane] = own;
    workgroupBarrier();

    if lane < TEAM {
        var running = Item();
        for (var member = lane * TEAM; member < (lane + 1u) * TEAM; member++) {
            let sum = thread_sums[member];
            thread_sums[member] = running;
            running = combine(running, sum);
        }
        team_sums[lane] = running;
    }
    workgroupBarrier();

    var sums = TileSums();
    for (var team = 0u; team < TEAM; team++) {
        if team == lane / TEAM {
            sums.before_thread = combine(sums.whole, thread_sums[lane]);
        }
        sums.whole = combine(sums.whole, team_sums[team]);
    }
    return sums;
}

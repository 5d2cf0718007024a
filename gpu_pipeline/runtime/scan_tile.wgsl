// Sums `items` a tile at a time within a workgroup. `combine` need not commute.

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

// The first tile of a workgroup, and the one past its last. The tiles are shared out evenly, in order.
fn tiles_of(group: u32, groups: u32, length: u32) -> vec2u {
    let tiles = divide_up(length, TILE);
    return min(vec2u(group, group + 1u) * divide_up(tiles, groups), vec2u(tiles));
}

fn first_item(tile: u32, lane: u32) -> u32 {
    return tile * TILE + lane * ITEMS_PER_THREAD;
}

// A barrier must part one call from the next.
fn sum_threads(own: Item, lane: u32) -> TileSums {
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

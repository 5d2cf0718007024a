// Visits, in their order, the edges of one slot whose boxes meet a given box:
//
//     var walk = walk_in(slot);
//     while is_walking(walk) {
//         let found = advance(&walk, box);
//         if found != NONE { … }
//     }
//     if !has_arrived(walk) { give_up(layer); }
//
// A thread has MOST_TURNS for all its walks, and all threads share `most_work`.

#include "stages/search/records.wgsl"

@group(0) @binding(0) var<uniform> search: Search;
@group(0) @binding(1) var<uniform> query_count: Extent;
@group(0) @binding(2) var<storage, read> ring_edges: array<RingEdge>;
@group(0) @binding(3) var<storage, read> boxes: array<Box>;
@group(0) @binding(4) var<storage, read> slot_offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> tallies: array<atomic<u32>>;

var<private> turns: u32;

// The next node to test is the one of this level that holds the edge `at`.
struct Walk {
    at: u32,
    stop: u32,
    level: u32,
}

fn walk_in(slot: u32) -> Walk {
    let first = slot_offsets[slot];
    let stop = slot_offsets[slot + 1u];
    return Walk(first, stop, min(bit_length(stop - first) / FAN_BITS, LEVELS));
}

fn has_arrived(walk: Walk) -> bool {
    return walk.at >= walk.stop;
}

fn is_walking(walk: Walk) -> bool {
    return !has_arrived(walk) && turns < MOST_TURNS;
}

fn skip_to(walk: ptr<function, Walk>, edge: u32) {
    (*walk).at = edge;
    (*walk).level = min(countTrailingZeros(edge) / FAN_BITS, LEVELS);
}

fn advance(walk: ptr<function, Walk>, sought: Box) -> u32 {
    turns++;
    if turns % TURNS_PER_WORK == 0u && atomicAdd(&tallies[WORK], 1u) >= search.most_work {
        turns = MOST_TURNS;
    }
    if turns == 1u && atomicLoad(&tallies[WORK]) > search.most_work {
        turns = MOST_TURNS;
    }
    let level = (*walk).level;
    let node = (*walk).at >> (FAN_BITS * level);
    var own: Box;
    if level == 0u {
        own = box_of(ring_edges[node].start, ring_edges[node].end);
    } else {
        own = boxes[node_row(search.nodes, level, node)];
    }
    let meets = all(own.low <= sought.high) && all(sought.low <= own.high);
    if meets && level > 0u {
        (*walk).level--;
        return NONE;
    }
    skip_to(walk, (node + 1u) << (FAN_BITS * level));
    return select(NONE, node, meets);
}

fn give_up(layer: u32) {
    atomicStore(&tallies[GIVEN_UP + layer], 1u);
}

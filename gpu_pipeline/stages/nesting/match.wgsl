// Reads: brackets and their sums. Writes: each ring's parent and depth, and whether they pass the self-check.

#include "stages/nesting/records.wgsl"

const LEVELS = 3u;

@group(0) @binding(0) var<uniform> ring_count: Extent;
@group(0) @binding(1) var<uniform> bracket_count: Extent;
@group(0) @binding(2) var<storage, read> source_rings: array<SourceRing>;
@group(0) @binding(3) var<storage, read> crossings: array<Crossing>;
@group(0) @binding(4) var<storage, read> brackets: array<Brackets>;
@group(0) @binding(5) var<storage, read> partitions: array<Brackets>;
@group(0) @binding(6) var<storage, read> groups: array<Brackets>;
@group(0) @binding(7) var<storage, read_write> shapes: array<RingShape>;
@group(0) @binding(8) var<storage, read_write> nests: array<Nest>;

// The part of the sequence that holds the bracket being looked for, and the sum of what follows that part.
struct Holder {
    level: u32,
    index: u32,
    after: Brackets,
}

fn sum_at(level: u32, index: u32) -> Brackets {
    switch level {
        case 0u: { return brackets[index]; }
        case 1u: { return partitions[index]; }
        default: { return groups[index]; }
    }
}

fn descend(start: Holder) -> u32 {
    var holder = start;
    for (; holder.level > 0u; holder.level--) {
        let first = holder.index * PARTITION;
        for (holder.index = first + PARTITION - 1u; holder.index > first; holder.index--) {
            let sum = followed_by(sum_at(holder.level - 1u, holder.index), holder.after);
            if sum.opens > 0u {
                break;
            }
            holder.after = sum;
        }
    }
    return holder.index;
}

// Part of the self-check: a ring's box must lie within its parent's.
fn box_within(inner: u32, outer: u32) -> bool {
    let a = &shapes[inner];
    let b = &shapes[outer];
    let low = atomicLoad(&(*a).min_x) >= atomicLoad(&(*b).min_x) && atomicLoad(&(*a).min_y) >= atomicLoad(&(*b).min_y);
    return low && atomicLoad(&(*a).max_x) <= atomicLoad(&(*b).max_x) && atomicLoad(&(*a).max_y) <= atomicLoad(&(*b).max_y);
}

fn nest_at(ring: u32, position: u32) -> Nest {
    // Sums everything before the position, nearest first. The first bracket left open is the parent's.
    var before = Brackets();
    var holder = Holder();
    var stop = position;
    for (var level = 0u; level < LEVELS; level++) {
        let first = select(stop - stop % PARTITION, 0u, level + 1u == LEVELS);
        for (var index = stop; index > first; index--) {
            if before.opens == 0u {
                holder = Holder(level, index - 1u, before);
            }
            before = followed_by(sum_at(level, index - 1u), before);
        }
        stop /= PARTITION;
    }

    let is_hole = i32(atomicLoad(&shapes[ring].area_high)) < 0;
    let sound = before.closes == 0u && brackets[position].opens == 1u && is_hole == ((before.opens & 1u) != 0u);
    if before.opens == 0u {
        return Nest(-1, 0, u32(sound));
    }
    let parent = crossings[descend(holder)].ring;
    let same_layer = source_rings[parent].layer == source_rings[ring].layer;
    return Nest(i32(parent), i32(before.opens), u32(sound && same_layer && box_within(ring, parent)));
}

#for_each ring below ring_count
fn main() {
    let position = atomicLoad(&shapes[ring].first_crossing);
    if position < length_of(bracket_count) {
        nests[ring] = nest_at(ring, position);
    } else {
        nests[ring] = Nest(-1, 0, u32(source_rings[ring].value < 0));
    }
}

// What the kernels of nesting share. A source ring's value is its probe line, or -1.

#include "stages/edges/records.wgsl"

// Brackets are summed by partition, and partitions by group.
const PARTITION = 256u;

struct RingShape {
    min_x: atomic<i32>,
    min_y: atomic<i32>,
    max_x: atomic<i32>,
    max_y: atomic<i32>,
    // Twice the signed area.
    area_low: atomic<u32>,
    area_high: atomic<u32>,
    first_crossing: atomic<u32>,
}

// An edge where it passes just above a probe line, at x + remainder / rise.
struct Crossing {
    x: i32,
    remainder: i32,
    run: i32,
    rise: i32,
    ring: u32,
    line: u32,
    falls: u32,
}

struct Merge {
    width: u32,
}

// The stack monoid: what a sequence of brackets leaves unmatched.
struct Brackets {
    closes: u32,
    opens: u32,
}

struct Nest {
    parent: i32,
    depth: i32,
    sound: u32,
}

fn followed_by(a: Brackets, b: Brackets) -> Brackets {
    let matched = min(a.opens, b.closes);
    return Brackets(a.closes + b.closes - matched, a.opens + b.opens - matched);
}

// Reads: each line's crossings in sorted runs of `width`. Writes: them in sorted runs twice as long.

#include "stages/common/search.wgsl"
#include "stages/nesting/records.wgsl"

@group(0) @binding(0) var<uniform> merge: Merge;
@group(0) @binding(1) var<uniform> bracket_count: Extent;
@group(0) @binding(2) var<storage, read> line_offsets: array<u32>;
@group(0) @binding(3) var<storage, read> shorter: array<Crossing>;
@group(0) @binding(4) var<storage, read_write> longer: array<Crossing>;

// Edges of a region never overlap, so those that meet on the line part by their slopes.
fn order_of(a: Crossing, b: Crossing) -> i32 {
    if a.x != b.x {
        return sign(a.x - b.x);
    }
    let by_position = turn(vec2i(a.remainder, a.rise), vec2i(b.remainder, b.rise));
    return select(by_position, turn(vec2i(a.run, a.rise), vec2i(b.run, b.rise)), by_position == 0);
}

struct Sought {
    crossing: Crossing,
    // Of two equal crossings, that of the second run goes last.
    is_second: bool,
}

fn is_before(other: u32, sought: Sought) -> bool {
    return order_of(shorter[other], sought.crossing) < i32(sought.is_second);
}

#for_each index below bracket_count
fn main() {
    let own = shorter[index];
    let first = line_offsets[own.line];
    let stop = line_offsets[own.line + 1u];
    let run = (index - first) / merge.width;
    let is_second = (run & 1u) != 0u;
    let partner = min(first + (run ^ 1u) * merge.width, stop);
    let passed = partition_point(partner, min(partner + merge.width, stop), Sought(own, is_second)) - partner;
    longer[index - select(0u, merge.width, is_second) + passed] = own;
}

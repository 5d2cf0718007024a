// Reads: segments. Writes: each layer's measures. A thread sums many segments before it touches them.

#include "stages/common/records.wgsl"

const THREADS = 64u;
const FIRST_SEED = 0x9e3779b9u;
const SECOND_SEED = 0x3c6ef372u;

@group(0) @binding(0) var<uniform> segment_count: Extent;
@group(0) @binding(1) var<storage, read> segments: array<Segment>;
@group(0) @binding(2) var<storage, read_write> measures: array<Measures>;

struct Sums {
    layer: u32,
    segments: u32,
    low: vec2i,
    high: vec2i,
    run: Wide,
    rise: Wide,
    balance: vec2u,
}

fn no_sums(layer: u32) -> Sums {
    return Sums(layer, 0u, vec2i(LARGEST), vec2i(-LARGEST), Wide(), Wide(), vec2u());
}

fn hashes(point: vec2i) -> vec2u {
    return vec2u(hash_point(point, FIRST_SEED), hash_point(point.yx, SECOND_SEED));
}

fn flush(sums: Sums) {
    if sums.segments == 0u {
        return;
    }
    let own = &measures[sums.layer];
    atomicAdd(&(*own).segments, sums.segments);
    atomicMin(&(*own).min_x, sums.low.x);
    atomicMin(&(*own).min_y, sums.low.y);
    atomicMax(&(*own).max_x, sums.high.x);
    atomicMax(&(*own).max_y, sums.high.y);
    atomicAdd(&(*own).first_balance, sums.balance.x);
    atomicAdd(&(*own).second_balance, sums.balance.y);
    let run_carry = add(widen(atomicAdd(&(*own).run_low, sums.run.low)), sums.run).high;
    if run_carry != 0u {
        atomicAdd(&(*own).run_high, run_carry);
    }
    let rise_carry = add(widen(atomicAdd(&(*own).rise_low, sums.rise.low)), sums.rise).high;
    if rise_carry != 0u {
        atomicAdd(&(*own).rise_high, rise_carry);
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = group_index(group) * TILE;
    let stop = min(first + TILE, length_of(segment_count));
    var sums = no_sums(0u);
    for (var index = first + lane; index < stop; index += THREADS) {
        let segment = segments[index];
        if segment.layer != sums.layer {
            flush(sums);
            sums = no_sums(segment.layer);
        }
        if has_length(segment) {
            let size = vec2u(abs(segment.end - segment.start));
            sums.segments++;
            sums.low = min(sums.low, min(segment.start, segment.end));
            sums.high = max(sums.high, max(segment.start, segment.end));
            sums.run = add(sums.run, widen(size.x));
            sums.rise = add(sums.rise, widen(size.y));
            sums.balance += hashes(segment.start) - hashes(segment.end);
        }
    }
    flush(sums);
}

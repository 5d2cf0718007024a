// Reads: the side of each edge. Writes: the runs of each ring.

#include "stages/search/records.wgsl"

// After so many very short edges in a row, the ring is taken to have several runs.
const MOST_SKIPPED = 16u;

@group(0) @binding(0) var<uniform> query_count: Extent;
@group(0) @binding(1) var<storage, read> ring_edges: array<RingEdge>;
@group(0) @binding(2) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(3) var<storage, read> answers: array<u32>;
@group(0) @binding(4) var<storage, read_write> runs: array<Runs>;

#for_each index below query_count
fn main() {
    if answers[index] != HELD {
        return;
    }
    let own = ring_edges[index];
    var next = index;
    for (var skipped = 0u; skipped < MOST_SKIPPED; skipped++) {
        next = select(next + 1u, owner_offsets[own.ring], next + 1u == owner_offsets[own.ring + 1u]);
        if answers[next] != 0u {
            break;
        }
    }
    if answers[next] != HELD {
        atomicAdd(&runs[own.ring].stops, select(2u, 1u, answers[next] == FREE));
        return;
    }
    let before = own.end - own.start;
    let after = ring_edges[next].end - ring_edges[next].start;
    if turn(before, after) >= 0 {
        // An angle is at most twice the tangent of its half, which unlike atan2 every adapter gets right.
        let sum = length(vec2f(before)) * length(vec2f(after)) + as_float(dot_product(before, after));
        let angle = select(4.0, min(2.0 * as_float(cross_product(before, after)) / sum, 4.0), sum > 1.0);
        atomicAdd(&runs[own.ring].curl, u32(angle * f32(CURL_PER_RADIAN)) + 2u);
    }
}

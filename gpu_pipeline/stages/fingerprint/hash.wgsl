// Reads: rings. Adds to each one's print: two hashes of every point's number and of its place from the first.

#include "stages/edges/rings.wgsl"

const THREADS = 64u;
const FIRST_SEED = 0x9e3779b9u;
const SECOND_SEED = 0x3c6ef372u;

struct Print {
    first: atomic<u32>,
    second: atomic<u32>,
    // How many points were hashed, for the host to check.
    points: atomic<u32>,
}

@group(0) @binding(5) var<storage, read_write> prints: array<Print>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = group_index(group) * TILE + lane * (TILE / THREADS);
    let stop = min(first + TILE / THREADS, length_of(source_count));
    var ring = owner_of(first, length_of(ring_count));
    var sums = vec3u();
    for (var index = first; index < stop; index++) {
        let edge = edge_in(ring, index);
        let place = edge.start - source_points[source_rings[ring].first_point];
        let number = scramble(index - edge.first);
        sums += vec3u(hash_point(place, number + FIRST_SEED), hash_point(place.yx, number + SECOND_SEED), 1u);
        if index + 1u == edge.stop || index + 1u == stop {
            atomicAdd(&prints[ring].first, sums.x);
            atomicAdd(&prints[ring].second, sums.y);
            atomicAdd(&prints[ring].points, sums.z);
            ring++;
            sums = vec3u();
        }
    }
}

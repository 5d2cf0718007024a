// Reads: rings. Writes: each one's box and area. A thread sums many edges before it touches them.

#include "stages/edges/rings.wgsl"
#include "stages/nesting/records.wgsl"

const THREADS = 64u;
const EDGES_PER_THREAD = TILE / THREADS;

@group(0) @binding(5) var<storage, read_write> shapes: array<RingShape>;

fn flush(ring: u32, low: vec2i, high: vec2i, area: Wide) {
    let shape = &shapes[ring];
    atomicMin(&(*shape).min_x, low.x);
    atomicMin(&(*shape).min_y, low.y);
    atomicMax(&(*shape).max_x, high.x);
    atomicMax(&(*shape).max_y, high.y);
    atomicAdd(&(*shape).area_high, add(widen(atomicAdd(&(*shape).area_low, area.low)), area).high);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = group_index(group) * TILE + lane * EDGES_PER_THREAD;
    let stop = min(first + EDGES_PER_THREAD, length_of(source_count));
    var ring = owner_of(first, length_of(ring_count));
    var low = vec2i(LARGEST);
    var high = vec2i(-LARGEST);
    var area = Wide();
    for (var index = first; index < stop; index++) {
        let edge = edge_in(ring, index);
        low = min(low, edge.start);
        high = max(high, edge.start);
        area = add(area, cross_product(edge.start, edge.end));
        if index + 1u == edge.stop || index + 1u == stop {
            flush(ring, low, high, area);
            ring++;
            low = vec2i(LARGEST);
            high = vec2i(-LARGEST);
            area = Wide();
        }
    }
}

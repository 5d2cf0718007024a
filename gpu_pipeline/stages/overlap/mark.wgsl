// Reads: the rings of two regions, and the cover at the start of each of their edges.
// Writes: a mark for each ring that has both regions to the left of such a start.

#include "stages/edges/rings.wgsl"

const IN_BOTH = 2;

@group(0) @binding(5) var<storage, read> covers: array<Cover>;
@group(0) @binding(6) var<storage, read_write> marks: array<atomic<u32>>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index >= length_of(source_count) || covers[index].left != IN_BOTH {
        return;
    }
    let ring = owner_of(index, length_of(ring_count));
    if atomicLoad(&marks[ring]) == 0u {
        atomicStore(&marks[ring], 1u);
    }
}

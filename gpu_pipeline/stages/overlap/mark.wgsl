// Reads: the rings of two regions, and the cover at the start of each of their edges.
// Writes: a mark for each ring that has both regions to the left of such a start.
//
// This stage makes no rings, whose closing would check it. One faulty winding number affects only its own
// row of cells, so a ring counts as overlapping only when starts in two different rows say so.

#include "stages/edges/rings.wgsl"

const IN_BOTH = 2;
// The mark of a ring once two rows agree. Before that it is 0, or one more than the only row seen.
const CONFIRMED = 0xffffffffu;

@group(0) @binding(5) var<storage, read> covers: array<Cover>;
@group(0) @binding(6) var<storage, read> grids: array<LayerGrid>;
@group(0) @binding(7) var<storage, read_write> marks: array<atomic<u32>>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index >= length_of(source_count) || covers[index].left != IN_BOTH {
        return;
    }
    let edge = edge_at(index);
    if atomicLoad(&marks[edge.ring]) == CONFIRMED {
        return;
    }
    let grid = grids[source_rings[edge.ring].layer];
    let mark = (u32(edge.start.y - grid.origin.y) >> grid.row_shift) + 1u;
    let earlier = atomicMax(&marks[edge.ring], mark);
    if earlier != 0u && earlier != mark {
        atomicMax(&marks[edge.ring], CONFIRMED);
    }
}

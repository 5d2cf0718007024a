// Reads: what `emit` made, and the cover at the start of each segment.
// Writes: a mark for each probing ring that has a level probe inside the region.
//
// This stage makes no rings, whose closing would check it. One faulty winding number affects only its own
// row of cells, so a ring counts as overlapping only when probes in two different rows say so.

#include "stages/edges/records.wgsl"
#include "stages/common/owner.wgsl"

// The mark of a ring once two rows agree. Before that it is 0, or one more than the only row seen.
const CONFIRMED = 0xffffffffu;

@group(0) @binding(0) var<uniform> segment_count: Extent;
@group(0) @binding(1) var<uniform> ring_count: Extent;
@group(0) @binding(2) var<storage, read> source_rings: array<SourceRing>;
@group(0) @binding(3) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(4) var<storage, read> segments: array<Segment>;
@group(0) @binding(5) var<storage, read> covers: array<Cover>;
@group(0) @binding(6) var<storage, read> grids: array<LayerGrid>;
@group(0) @binding(7) var<storage, read_write> marks: array<atomic<u32>>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index >= length_of(segment_count) || covers[index].left != 1 {
        return;
    }
    let ring = owner_of(index, length_of(ring_count));
    let is_back = ((index - owner_offsets[ring]) & 1u) != 0u;
    let is_upright = segments[index].start.x == segments[index].end.x;
    if source_rings[ring].value == 0 || is_back || is_upright || atomicLoad(&marks[ring]) == CONFIRMED {
        return;
    }
    let grid = grids[segments[index].layer];
    let mark = (u32(segments[index].start.y - grid.origin.y) >> grid.row_shift) + 1u;
    let earlier = atomicMax(&marks[ring], mark);
    if earlier != 0u && earlier != mark {
        atomicMax(&marks[ring], CONFIRMED);
    }
}

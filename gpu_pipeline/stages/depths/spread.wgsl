// Reads: the fragments. A thread takes one of them and one column within its reach.
// Writes: for each node, by how much its squared distance to the nearest fragment falls short of the reach's.

#include "stages/common/records.wgsl"
#include "stages/depths/records.wgsl"

@group(0) @binding(0) var<uniform> slab: Slab;
@group(0) @binding(1) var<uniform> spread_count: Extent;
@group(0) @binding(2) var<storage, read> slab_fragments: array<Segment>;
@group(0) @binding(3) var<storage, read> slab_layers: array<SlabLayer>;
@group(0) @binding(4) var<storage, read_write> nearness: array<atomic<u32>>;

#for_each index below spread_count
fn main() {
    let fragment = slab_fragments[index / slab.window];
    let low = min(fragment.start, fragment.end) - slab.reach;
    let high = max(fragment.start, fragment.end) + slab.reach;
    let column = max(node_from(low.x), 0) + i32(index % slab.window);
    if column >= min(node_from(high.x), slab.columns) {
        return;
    }
    let z = slab_layers[fragment.layer].cut;
    let first_level = max(node_from(z - slab.reach), 0);
    let last_level = min(node_from(z + slab.reach), slab.levels);
    let along = fragment.end - fragment.start;
    let length_squared = max(dot(along, along), 1);
    for (var row = max(node_from(low.y), 0); row < min(node_from(high.y), slab.rows); row++) {
        let node = vec2i(column, row) * PER_PITCH - fragment.start;
        let share = clamp(dot(node, along), 0, length_squared) * 1024 / length_squared;
        let away = node - ((along * share + 512) >> vec2u(10u));
        let room = slab.reach * slab.reach - dot(away, away);
        for (var level = first_level; level < last_level && room > 0; level++) {
            let rise = level * PER_PITCH - z;
            let near = room - rise * rise;
            let at = (level * slab.rows + row) * slab.columns + column;
            if near > 0 && u32(near) > atomicLoad(&nearness[at]) {
                atomicMax(&nearness[at], u32(near));
            }
        }
    }
}

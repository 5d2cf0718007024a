// Reads: the fragments. A thread takes one of them and one column within its reach.
// Writes: for each node, by how much its squared distance to the nearest fragment falls short of the reach's.
//
// Few of the nodes in reach need an offer. If a ring's nearest point lies on this fragment, then the node is
// abreast of the fragment, or else past its end and not yet abreast of the next. And a node that lies outside
// the layer is nearer to a floor or a roof than to the layer's rings.

#include "stages/depths/records.wgsl"

@group(0) @binding(0) var<uniform> slab: Slab;
@group(0) @binding(1) var<uniform> spread_count: Extent;
@group(0) @binding(2) var<uniform> slab_fragment_count: Extent;
@group(0) @binding(3) var<storage, read> slab_fragments: array<Segment>;
@group(0) @binding(4) var<storage, read> slab_layers: array<SlabLayer>;
@group(0) @binding(5) var<storage, read> solid: array<u32>;
@group(0) @binding(6) var<storage, read_write> nearness: array<atomic<u32>>;

// The direction in which the outline goes on. Zero, which rules out no node, where that is not at hand.
fn onward_from(number: u32) -> vec2i {
    let own = slab_fragments[number];
    let next = slab_fragments[number + 1u];
    let follows = number + 1u < length_of(slab_fragment_count) && next.layer == own.layer && all(next.start == own.end);
    return select(vec2i(), next.end - next.start, follows);
}

fn may_be_nearest(node: vec2i, along: vec2i, onward: vec2i) -> bool {
    return dot(node, along) >= 0 && (dot(node - along, along) < 0 || dot(node - along, onward) <= 0);
}

#for_each index below spread_count
fn main() {
    let number = index / slab.window;
    if number >= length_of(slab_fragment_count) {
        return;
    }
    let fragment = slab_fragments[number];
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
    let onward = onward_from(number);
    let length_squared = max(dot(along, along), 1);
    let last_row = min(node_from(high.y), slab.rows);
    for (var row = max(node_from(low.y), 0); row < last_row; row++) {
        // Skipping in a loop of its own lets neighbouring threads make their offers together.
        while row < last_row && !may_be_nearest(vec2i(column, row) * PER_PITCH - fragment.start, along, onward) {
            row++;
        }
        if row == last_row || ((solid[word_of(slab, i32(fragment.layer), row, column)] >> u32(column & 31)) & 1u) == 0u {
            continue;
        }
        let node = vec2i(column, row) * PER_PITCH - fragment.start;
        let share = min(dot(node, along), length_squared) * 1024 / length_squared;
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

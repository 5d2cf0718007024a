// Reads: pieces. Writes: where each layer's pieces are.

#include "stages/common/records.wgsl"
#include "stages/common/search.wgsl"

@group(0) @binding(0) var<uniform> layer_count: Extent;
@group(0) @binding(1) var<uniform> segment_count: Extent;
@group(0) @binding(2) var<uniform> piece_count: Extent;
@group(0) @binding(3) var<storage, read> pieces: array<Segment>;
@group(0) @binding(4) var<storage, read_write> layers: array<Layer>;

alias Sought = u32;

fn is_before(piece: u32, layer: Sought) -> bool {
    return pieces[piece].layer < layer;
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let layer = item_index(thread);
    // A round that has no segments leaves the pieces of the one before as they are.
    if layer >= length_of(layer_count) || length_of(segment_count) == 0u {
        return;
    }
    let first = partition_point(0u, length_of(piece_count), layer);
    layers[layer].first_piece = first;
    layers[layer].piece_count = partition_point(first, length_of(piece_count), layer + 1u) - first;
}

// Reads: pieces. Writes: where each layer's pieces are.

#include "stages/common/status.wgsl"

@group(0) @binding(0) var<uniform> layer_count: Extent;
@group(0) @binding(1) var<uniform> segment_count: Extent;
@group(0) @binding(2) var<uniform> event_count: Extent;
@group(0) @binding(3) var<uniform> stretch_count: Extent;
@group(0) @binding(4) var<uniform> piece_count: Extent;
@group(0) @binding(5) var<storage, read> pieces: array<Segment>;
@group(0) @binding(6) var<storage, read_write> layers: array<Layer>;

fn pieces_before(layer: u32) -> u32 {
    var low = 0u;
    var high = length_of(piece_count);
    while low < high {
        let middle = low + (high - low) / 2u;
        if pieces[middle].layer < layer {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let layer = item_index(thread);
    if layer >= length_of(layer_count) {
        return;
    }
    require_consistent(stretch_count.count == segment_count.count + event_count.count);
    let first = pieces_before(layer);
    layers[layer].first_piece = first;
    layers[layer].ring_count = 0u;
    layers[layer].piece_count = pieces_before(layer + 1u) - first;
}

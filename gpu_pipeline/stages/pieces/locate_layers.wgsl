// Reads: pieces, stops and their scanned changes.
// Writes: where each layer's pieces are, its crossings in the first round, and where it is still moving.

#include "stages/common/locate_piece.wgsl"
#include "stages/common/search.wgsl"

@group(0) @binding(0) var<uniform> layer_count: Extent;
@group(0) @binding(1) var<uniform> segment_count: Extent;
@group(0) @binding(2) var<uniform> piece_count: Extent;
@group(0) @binding(3) var<storage, read> pieces: array<Segment>;
@group(0) @binding(4) var<storage, read_write> layers: array<Layer>;
@group(0) @binding(5) var<uniform> round_number: Extent;
@group(0) @binding(6) var<uniform> event_count: Extent;
@group(0) @binding(7) var<storage, read> segments: array<Segment>;
@group(0) @binding(8) var<storage, read> stops: array<Stop>;
@group(0) @binding(9) var<storage, read> changes: array<Cover>;

struct Sought {
    layer: u32,
    among_stops: bool,
}

fn is_before(index: u32, sought: Sought) -> bool {
    if sought.among_stops {
        return segments[stops[index].segment].layer < sought.layer;
    }
    return pieces[index].layer < sought.layer;
}

fn crossings_in(layer: u32) -> u32 {
    let first = partition_point(0u, length_of(event_count), Sought(layer, true));
    let stop = partition_point(first, length_of(event_count), Sought(layer + 1u, true));
    return changes[stop].crossings - changes[first].crossings;
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let layer = item_index(thread);
    // A round that has no segments leaves the pieces of the one before as they are.
    if layer >= length_of(layer_count) || length_of(segment_count) == 0u {
        return;
    }
    let first = partition_point(0u, length_of(piece_count), Sought(layer, false));
    layers[layer].first_piece = first;
    layers[layer].piece_count = partition_point(first, length_of(piece_count), Sought(layer + 1u, false)) - first;
    locate_blamed_piece(layer);
    if round_number.count == 0u {
        layers[layer].crossings = crossings_in(layer);
    }
}

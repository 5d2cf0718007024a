// Reads: layers, after a round. Writes: which of them are unsettled.
// Publishes: their pieces, as the next round's segments if any is, and otherwise for the rings.
// The count of the way not taken is zero, so its kernels do nothing.

#include "runtime/publish.wgsl"
#include "stages/common/status.wgsl"
#include "stages/rings/runs.wgsl"

struct Slots {
    layers: u32,
    rounds: u32,
    segments: u32,
    pieces: u32,
    runs: u32,
}

@group(0) @binding(0) var<uniform> slots: Slots;
@group(0) @binding(1) var<uniform> batch: Batch;
@group(0) @binding(2) var<storage, read_write> layers: array<Layer>;
@group(0) @binding(3) var<storage, read_write> extents: array<Extent>;

var<workgroup> unsettled: atomic<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        atomicStore(&unsettled, 0u);
    }
    workgroupBarrier();
    let layer_count = length_of(extents[slots.layers]);
    for (var layer = lane; layer < layer_count; layer += WORKGROUP) {
        let is_unsettled = atomicLoad(&layers[layer].rounded) != 0u && !has_failed(layer);
        layers[layer].unsettled = u32(is_unsettled);
        if is_unsettled {
            atomicStore(&unsettled, 1u);
        }
    }
    workgroupBarrier();
    if lane != 0u || layer_count == 0u {
        return;
    }

    let pieces = layers[layer_count - 1u].first_piece + layers[layer_count - 1u].piece_count;
    if extents[slots.segments].count != 0u {
        require_consistent(pieces == extents[slots.pieces].count);
    }
    let rounds = extents[slots.rounds].count;
    let again = atomicLoad(&unsettled) != 0u && rounds < batch.most_rounds;
    publish(slots.rounds, rounds + u32(again));
    publish(slots.pieces, select(pieces, 0u, again));
    publish(slots.runs, select(divide_up(pieces, PIECES_PER_RUN), 0u, again));
    publish(slots.segments, select(0u, pieces, again));
}

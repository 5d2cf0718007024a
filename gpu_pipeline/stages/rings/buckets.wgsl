// A layer's hash table has one bucket for each of its pieces.

#include "stages/common/status.wgsl"
#include "stages/rings/runs.wgsl"

fn bucket_of(point: vec2i, layer: u32) -> u32 {
    return layers[layer].first_piece + hash_point(point, 0u) % layers[layer].piece_count;
}

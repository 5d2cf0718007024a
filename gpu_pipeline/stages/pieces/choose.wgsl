// Reads: segments, their covers and their stops. Writes: 1 for each stretch that is boundary, else 0.

#include "stages/pieces/stretch.wgsl"

@group(0) @binding(10) var<storage, read_write> piece_offsets: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index < length_of(stretch_count) {
        let stretch = stretch_at(index);
        piece_offsets[stretch.slot] = u32(stretch.kept);
    }
}

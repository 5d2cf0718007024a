// Reads: runs. Writes: how many bits each takes.

#include "stages/run_code/words.wgsl"

@group(0) @binding(5) var<storage, read_write> bit_offsets: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index < length_of(run_count) {
        bit_offsets[index] = word_of(index).size;
    }
}

// Reads: runs. Writes: how many bits each takes.

#include "stages/run_code/words.wgsl"

@group(0) @binding(5) var<storage, read_write> bit_offsets: array<u32>;

#for_each index below run_count
fn main() {
    bit_offsets[index] = 8u * full_pieces_of(runs[index].grey, length_of_run(index)).bytes + word_of(index).size;
}

// Reads: cells and sections. Writes: how many segments each square has.

#include "stages/contours/squares.wgsl"

@group(0) @binding(5) var<storage, read_write> square_offsets: array<u32>;

#for_each index below square_count
fn main() {
    square_offsets[index] = countOneBits(square_at(index).leaving);
}

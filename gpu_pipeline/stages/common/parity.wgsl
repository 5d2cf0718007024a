// Turns the flips along a row of bits into the spans between them, a word at a time.

// Each bit becomes the parity of those up to it. `before` is the result for the word before, or zero.
fn running_parity(flips: u32, before: u32) -> u32 {
    var bits = flips;
    bits ^= bits << 1u;
    bits ^= bits << 2u;
    bits ^= bits << 4u;
    bits ^= bits << 8u;
    bits ^= bits << 16u;
    return bits ^ (0u - (before >> 31u));
}

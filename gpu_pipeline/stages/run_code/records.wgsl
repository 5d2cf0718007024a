// What the kernels of run code share.

#include "stages/coverage/records.wgsl"

// The codes of model/mask_codes.py.
const RUNS = 0u;
const ELEGOO = 1u;
const ZLIB = 2u;
const ANYCUBIC = 3u;
const CHITUBOX = 4u;

struct Code {
    kind: u32,
}

// One layer's sums. The host checks them before it believes the layer.
struct Totals {
    bits: atomic<u32>,
    pixels: atomic<u32>,
    // Those that are not black.
    lit_pixels: atomic<u32>,
    // The sum of all pixels.
    lit_low: atomic<u32>,
    lit_high: atomic<u32>,
    // The sum of the runs' shares in the code's checksum.
    check_low: atomic<u32>,
    check_high: atomic<u32>,
    // The wrapping sum of the layer's output, taken 32 bits at a time.
    output_sum: atomic<u32>,
}

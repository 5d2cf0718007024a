// Reads: the tips. Writes: sets the cells of their boxes or, with a margin, clears them and their moats.

#include "stages/reach/records.wgsl"

@group(0) @binding(0) var<uniform> bitmaps: Bitmaps;
@group(0) @binding(1) var<uniform> margin: Choice;
@group(0) @binding(2) var<uniform> tip_count: Extent;
@group(0) @binding(3) var<storage, read> tips: array<Tip>;
@group(0) @binding(4) var<storage, read_write> material: array<atomic<u32>>;

#for_each index below tip_count
fn main() {
    let tip = tips[index];
    let first = tip.first_column - margin.value;
    let last = tip.last_column + margin.value;
    for (var row = tip.first_row - margin.value; row <= tip.last_row + margin.value; row++) {
        for (var word = first >> 5u; word <= last >> 5u; word++) {
            let low = max(first, 32u * word) & 31u;
            let high = min(last, 32u * word + 31u) & 31u;
            let bits = (NONE << low) & (NONE >> (31u - high));
            let at = tip.layer * bitmaps.size + row * bitmaps.width + word;
            if margin.value == 0u {
                atomicOr(&material[at], bits);
            } else {
                atomicAnd(&material[at], ~bits);
            }
        }
    }
}

// Reads: the flips along each column. Writes: in their place, the cells that an odd number of them precede.

#include "stages/reach/records.wgsl"

@group(0) @binding(0) var<uniform> bitmaps: Bitmaps;
@group(0) @binding(1) var<uniform> strip_count: Extent;
@group(0) @binding(2) var<storage, read_write> material: array<u32>;

#for_each strip below strip_count
fn main() {
    let base = strip / bitmaps.width * bitmaps.size;
    var bits = 0u;
    for (var at = base + strip % bitmaps.width; at < base + bitmaps.size; at += bitmaps.width) {
        bits ^= material[at];
        material[at] = bits;
    }
}

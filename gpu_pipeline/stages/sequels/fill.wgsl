// Reads: the flips along each row. Writes: in their place, a bit for each cell that an odd number precede.

#include "stages/common/parity.wgsl"
#include "stages/sequels/records.wgsl"

@group(0) @binding(0) var<uniform> raster_count: Extent;
@group(0) @binding(1) var<storage, read> rasters: array<Raster>;
@group(0) @binding(2) var<storage, read_write> words: array<u32>;

#for_each index below raster_count
fn main() {
    let raster = rasters[index];
    // Every row has an even number of flips, so one can run on into the next.
    var bits = 0u;
    for (var at = raster.first_word; at < word_at(raster, last_cell(raster).y + 1, 0); at += 2u) {
        bits = running_parity(words[at + 1u], bits);
        words[at + 1u] = bits;
    }
}

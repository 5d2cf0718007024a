// Writes: empty measures, for a recording's first round. For later ones, `judge` leaves them empty.

#include "stages/closure/blank.wgsl"

@group(0) @binding(0) var<uniform> layer_count: Extent;
@group(0) @binding(1) var<storage, read_write> measures: array<Measures>;

#for_each layer below layer_count
fn main() {
    blank_measures(layer);
}

// Writes: empty measures, for a recording's first round. For later ones, `judge` leaves them empty.

#include "stages/closure/blank.wgsl"

@group(0) @binding(0) var<uniform> layer_count: Extent;
@group(0) @binding(1) var<storage, read_write> measures: array<Measures>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let layer = item_index(thread);
    if layer < length_of(layer_count) {
        blank_measures(layer);
    }
}

// Writes: which layers this round unites, and their empty measures.

#include "stages/common/records.wgsl"

@group(0) @binding(0) var<uniform> batch: Batch;
@group(0) @binding(1) var<uniform> layer_count: Extent;
@group(0) @binding(2) var<storage, read_write> layers: array<Layer>;
@group(0) @binding(3) var<storage, read_write> measures: array<Measures>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let index = item_index(thread);
    if index >= length_of(layer_count) {
        return;
    }
    let layer = &layers[index];
    let rounded = atomicExchange(&(*layer).rounded, 0u) != 0u;
    (*layer).united = u32(batch.round == 0u || rounded);
    atomicStore(&(*layer).work, 0u);

    let own = &measures[index];
    atomicStore(&(*own).segments, 0u);
    atomicStore(&(*own).min_x, LARGEST);
    atomicStore(&(*own).min_y, LARGEST);
    atomicStore(&(*own).max_x, -LARGEST);
    atomicStore(&(*own).max_y, -LARGEST);
    atomicStore(&(*own).run_low, 0u);
    atomicStore(&(*own).run_high, 0u);
    atomicStore(&(*own).rise_low, 0u);
    atomicStore(&(*own).rise_high, 0u);
    atomicStore(&(*own).first_balance, 0u);
    atomicStore(&(*own).second_balance, 0u);
}

// Empties a layer's `measures`.

#include "stages/common/records.wgsl"

fn blank_measures(layer: u32) {
    let own = &measures[layer];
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

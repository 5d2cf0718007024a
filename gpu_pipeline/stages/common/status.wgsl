// Reads and sets the status in `layers`.

#include "stages/common/records.wgsl"

fn has_failed(layer: u32) -> bool {
    return atomicLoad(&layers[layer].status) != 0u;
}

fn fail(layer: u32, cause: u32, place: vec2i) {
    if atomicOr(&layers[layer].status, cause) == 0u {
        layers[layer].place = place;
    }
}

// The first layer speaks for the batch, since a corrupt record may name any layer or none.
fn require_consistent(consistent: bool) {
    if !consistent {
        atomicOr(&layers[0].status, CORRUPT);
    }
}

fn is_corrupt() -> bool {
    return (atomicLoad(&layers[0].status) & CORRUPT) != 0u;
}

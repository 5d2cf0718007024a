// Reads and sets the status in `layers`.

#include "stages/common/records.wgsl"

fn has_failed(layer: u32) -> bool {
    return atomicLoad(&layers[layer].status) != 0u;
}

// A kernel that skipped work for the failures that it finds itself would blame whichever came first.
fn has_failed_except(layer: u32, own_causes: u32) -> bool {
    return (atomicLoad(&layers[layer].status) & ~own_causes) != 0u;
}

fn fail(layer: u32, cause: u32) {
    atomicOr(&layers[layer].status, cause);
}

// A corrupt record's layer number cannot be trusted, so the flag for the whole batch is kept in layer 0.
fn require_consistent(consistent: bool) {
    if !consistent {
        atomicOr(&layers[0].status, CORRUPT);
    }
}

fn is_corrupt() -> bool {
    return (atomicLoad(&layers[0].status) & CORRUPT) != 0u;
}

// Charges quadratic work to a layer, before that work is started.

#include "stages/common/status.wgsl"

// Loops this short cost no more than the linear part of a stage.
const FREE_TURNS = 32u;

// Charges for `turns` threads that each loop `turns` times, at `tests` a turn.
fn charge(layer: u32, turns: u32, tests: u32, place: vec2i) {
    if turns > MOST_TURNS {
        fail(layer, OVER_BUDGET, place);
    } else if turns * tests > FREE_TURNS {
        let work = turns * turns * tests / TESTS_PER_WORK;
        if atomicAdd(&layers[layer].work, work) + work > batch.most_work {
            fail(layer, OVER_BUDGET, place);
        }
    }
}

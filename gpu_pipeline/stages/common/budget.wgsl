// Charges quadratic work to a layer, before that work is started.

#include "stages/common/claims.wgsl"

// Loops this short cost no more than the linear part of a stage.
const FREE_TURNS = 32u;
const MOST_RANKED_TURNS = 16383u;

// Charges for `turns` threads in a cell that each loop `turns` times, at `tests` a turn.
// The layer fails for being `too_long` if the loop is, and for `too_much` if its work in all is.
fn charge(layer: u32, cell: u32, turns: u32, tests: u32, too_long: u32, too_much: u32) {
    if turns * tests <= FREE_TURNS {
        return;
    }
    // The rank rises as the work doubles. With one turn less, it also rises just past MOST_TURNS.
    let ranked = min(turns - 1u, MOST_RANKED_TURNS);
    blame_cell(layer, bit_length(ranked * ranked * tests), cell);
    if turns > MOST_TURNS {
        fail(layer, too_long);
        atomicMax(&layers[layer].amount, turns);
        return;
    }
    let work = turns * turns * tests / TESTS_PER_WORK;
    let total = add_saturating(atomicAdd(&layers[layer].work, work), work);
    if total > batch.most_work {
        fail(layer, too_much);
        // The sum itself may wrap around.
        atomicMax(&layers[layer].excess, total);
    }
}

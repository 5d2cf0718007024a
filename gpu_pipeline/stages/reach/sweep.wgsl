// Reads: the material, and what the last turn left firm. Writes: the firm cells of this turn's layers.
//
// One dispatch is one turn, since a word needs its neighbours' last. Dispatches past the last turn do nothing.

#include "stages/reach/records.wgsl"
#include "stages/reach/growth.wgsl"

@group(0) @binding(0) var<uniform> bitmaps: Bitmaps;
@group(0) @binding(1) var<uniform> plane_count: Extent;
@group(0) @binding(2) var<storage, read> turns: array<Turn>;
@group(0) @binding(3) var<storage, read> ends_stage: array<u32>;
@group(0) @binding(4) var<storage, read> material: array<u32>;
@group(0) @binding(5) var<storage, read_write> state: array<u32>;
@group(0) @binding(6) var<storage, read_write> held: array<u32>;

fn word_at(at: u32) -> u32 {
    return state[at];
}

#for_each word below plane_count
fn main() {
    let size = bitmaps.size;
    let number = state[NEXT_TURN * size + word];
    if number >= bitmaps.turns {
        return;
    }
    let turn = turns[number];
    var firm = material[turn.first * size + word];
    if firm != 0u {
        firm &= grown((number & 1u) * size + word, turn.growth);
    }
    let first_stage = STOOD * size + word;
    var standing = state[first_stage];
    for (var layer = turn.first; layer < turn.stop; layer++) {
        let own = material[layer * size + word];
        firm &= own;
        standing &= own;
        if ends_stage[layer] != 0u {
            var longer = standing;
            for (var stage = 1u; stage < STAGES; stage++) {
                let earlier = state[first_stage + stage * size];
                state[first_stage + stage * size] = longer;
                longer = earlier & standing;
            }
            firm |= longer;
            standing = own;
        }
        held[layer * size + word] = firm;
    }
    if turn.stop < bitmaps.layers {
        firm &= material[turn.stop * size + word];
    }
    state[(~number & 1u) * size + word] = firm;
    state[first_stage] = standing;
    state[NEXT_TURN * size + word] = number + 1u;
}

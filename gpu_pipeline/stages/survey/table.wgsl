// A hash table that finds the first of the items with one key. The kernel defines `key_of`.
//
// A slot holds the complement of an item's number, so zero is free and the first item is the greatest. Of two
// that meet in a slot the greater stays. The other moves on to the next, unless their keys are equal. So the
// first of a key passes only other keys, and a search meets it before any other with that key.

#include "stages/survey/records.wgsl"

@group(0) @binding(0) var<uniform> survey_step: Step;
@group(0) @binding(1) var<uniform> step_count: Extent;
@group(0) @binding(2) var<storage, read_write> survey_table: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> survey_status: array<atomic<u32>>;

fn home_of(key: vec2i) -> u32 {
    return hash_point(key, 1u) % survey_step.homes;
}

fn enter(item: u32) {
    var carried = ~item;
    let home = home_of(key_of(item));
    for (var slot = home; slot < home + MOST_TURNS; slot++) {
        let met = atomicMax(&survey_table[slot], carried);
        if met == 0u || all(key_of(~met) == key_of(~carried)) {
            return;
        }
        carried = min(met, carried);
    }
    atomicOr(&survey_status[0], GAVE_UP);
}

fn first_with(key: vec2i) -> u32 {
    let home = home_of(key);
    for (var slot = home; slot < home + MOST_TURNS; slot++) {
        let met = atomicLoad(&survey_table[slot]);
        if met == 0u {
            atomicOr(&survey_status[0], INCONSISTENT);
            return 0u;
        }
        if all(key_of(~met) == key) {
            return ~met;
        }
    }
    atomicOr(&survey_status[0], GAVE_UP);
    return 0u;
}

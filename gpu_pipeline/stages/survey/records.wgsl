// What the kernels of the survey share. Side 3f + k runs from corner k of face f to the next.

#include "stages/common/records.wgsl"

// A kernel takes its items a batch at a time. This is the number of the batch's first.
struct Step {
    first: u32,
    // A hash table has MOST_TURNS more slots than this, so that a search need not wrap around.
    homes: u32,
}

// The bits of `survey_status[0]`.
const GAVE_UP = 1u;
const INCONSISTENT = 2u;

// What stands for the edge of a side of a collapsed face.
const NO_EDGE = 0xffffffffu;

fn next_side(side: u32) -> u32 {
    return select(side + 1u, side - 2u, side % 3u == 2u);
}

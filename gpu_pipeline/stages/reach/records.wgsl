// Layers are bitmaps, 32 cells to a word. The cells on a bitmap's border are empty, so a word that has any
// material has a row on either side, and no shift carries material round an edge.

#include "stages/common/records.wgsl"

const STAGES = 4u;
// The planes of `state`: two of firm cells, which take turns; those that have stood through each stage; and
// the number of each word's next turn.
const STOOD = 2u;
const NEXT_TURN = 6u;

struct Bitmaps {
    // The middle of the first cell.
    corner_x: i32,
    corner_y: i32,
    step: i32,
    // The words of a row and of a layer.
    width: u32,
    size: u32,
    layers: u32,
    turns: u32,
}

const STILL = 0u;
const SIDES = 1u;
const CORNERS = 2u;

// A step of growth in the layer `first`. It then passes through the layers before that of the next step.
struct Turn {
    growth: u32,
    first: u32,
    stop: u32,
}

struct Tip {
    layer: u32,
    first_column: u32,
    first_row: u32,
    last_column: u32,
    last_row: u32,
}

struct Cells {
    word: u32,
    bits: u32,
}

struct Choice {
    value: u32,
}

// The first column whose middle is not left of x, or the first such row.
fn first_from(x: i32, step: i32) -> i32 {
    return (x + step - 1) / step;
}

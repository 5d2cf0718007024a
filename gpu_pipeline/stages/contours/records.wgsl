// The cells of a lattice, and where layers pass through them. hollowing/contours.py numbers corners and sides.

#include "stages/common/records.wgsl"

// A layer's height between two levels is given in so many parts.
const SHARES = 65536;

// The depths at the corners of a cell's two level faces.
struct Cube {
    lower: vec4i,
    upper: vec4i,
}

// The same, two to a word.
struct CellDepths {
    lower: vec2i,
    upper: vec2i,
}

// One layer of one lattice. It tries the cells that begin on the level below it.
struct Section {
    // The lattice's first node and its pitch, on the grid.
    corner: vec2i,
    step: i32,
    // How far outlines keep off the nodes.
    clearance: i32,
    rows: i32,
    columns: i32,
    first_cell: u32,
    share: i32,
    layer: u32,
}

fn packed(cube: Cube) -> CellDepths {
    let lower = (cube.lower.xz & vec2i(0xffff)) | (cube.lower.yw << vec2u(16u));
    return CellDepths(lower, (cube.upper.xz & vec2i(0xffff)) | (cube.upper.yw << vec2u(16u)));
}

fn unpacked(words: vec2i) -> vec4i {
    return (words.xxyy << vec4u(16u, 0u, 16u, 0u)) >> vec4u(16u);
}

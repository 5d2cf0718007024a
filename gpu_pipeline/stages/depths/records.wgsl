// A slab of the lattice, and the layers within reach of it. Lengths are whole parts of a pitch, so that every
// adapter gets the same result. Heights count from the slab's first level, and layers from its first layer.

#include "stages/common/records.wgsl"

const PER_PITCH = 256;
// Edges are taken in fragments that span at most this many pitches each way.
const FRAGMENT_PITCHES = 2;
// A node of the cavity is a film unless it, or one of its 26 neighbours, is this deep.
const FILM_DEPTH = 64;

struct Slab {
    // The lattice's first node and its pitch, on the grid.
    corner_x: i32,
    corner_y: i32,
    step: i32,
    // The number in the whole lattice of the slab's first node.
    first_node: i32,
    levels: i32,
    rows: i32,
    columns: i32,
    layers: i32,
    // How many words of 32 nodes make a row of `solid`.
    words: i32,
    wall: i32,
    // Greater distances count as this one.
    reach: i32,
    // The columns that a fragment can reach.
    window: u32,
    // A cavity must be this deep somewhere.
    core: i32,
    // The most by which the depths of neighbours may differ.
    steepest: i32,
}

struct SlabLayer {
    cut: i32,
    // The layer's lower boundary. One more record gives the upper boundary of the last.
    face: i32,
}

// What the host audits a level by.
struct Tally {
    inside: atomic<i32>,
    too_steep: atomic<u32>,
    // The sum of all words of its cells.
    checksum: atomic<u32>,
}

// Bit `column` of a row of a layer lies in this word of `solid`.
fn word_of(slab: Slab, layer: i32, row: i32, column: i32) -> i32 {
    return (layer * slab.rows + row) * slab.words + (column >> 5u);
}

// The first node at or after a length, which may be negative.
fn node_from(length: i32) -> i32 {
    return (length + PER_PITCH - 1) >> 8u;
}

// A point of the grid, to the nearest part of a pitch.
fn on_lattice(slab: Slab, point: vec2i) -> vec2i {
    let place = point - vec2i(slab.corner_x, slab.corner_y);
    let whole = place / slab.step;
    let rest = place - whole * slab.step;
    let x = nearest(halves_along(PER_PITCH, ratio(rest.x, slab.step)));
    let y = nearest(halves_along(PER_PITCH, ratio(rest.y, slab.step)));
    return whole * PER_PITCH + vec2i(x, y);
}

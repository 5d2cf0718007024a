// A slab of the lattice, and the layers within reach of it. Lengths are whole parts of a pitch, so that every
// adapter gets the same result. Heights count from the slab's first level, and layers from its first layer.

const PER_PITCH = 256;
// Edges are taken in fragments that span at most this many pitches each way.
const FRAGMENT_PITCHES = 2;

struct Slab {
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
}

// One more record ends the last ring.
struct SlabRing {
    first_point: u32,
    layer: u32,
}

struct SlabLayer {
    cut: i32,
    // The layer's lower boundary. One more record gives the upper boundary of the last.
    face: i32,
}

// Bit `column` of a row of a layer lies in this word of `solid`.
fn word_of(slab: Slab, layer: i32, row: i32, column: i32) -> i32 {
    return (layer * slab.rows + row) * slab.words + (column >> 5u);
}

// The first node at or after a length, which may be negative.
fn node_from(length: i32) -> i32 {
    return (length + PER_PITCH - 1) >> 8u;
}

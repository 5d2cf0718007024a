// What the kernels of the cut share.

#include "stages/common/records.wgsl"

// Segments are counted for each layer and bundle of this many triangles. Scanning those counts
// orders the segments by layer and then by triangle, with no sort and no dependence on timing.
const BUNDLE = 128u;

struct Cut {
    plane_count: u32,
    // Tallies are spread over this many copies, so that fewer threads wait for the same word.
    tally_copies: u32,
    first_plane: u32,
    bundle_count: u32,
}

struct Vertex {
    x: i32,
    y: i32,
    z: i32,
}

struct Face {
    a: u32,
    b: u32,
    c: u32,
}

struct PlaneRange {
    first: u32,
    stop: u32,
}

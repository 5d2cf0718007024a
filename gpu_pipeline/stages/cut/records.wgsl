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
    triangle_bundles: u32,
    // One more if there are amendments: the last holds a layer's bridges.
    bundle_count: u32,
    mesh_count: u32,
    // Taken from every vertex, modulo 2^32, to bring it onto the grid. So a new origin needs no new upload.
    shift_x: i32,
    shift_y: i32,
    shift_z: i32,
}

// Until it is interpolated, a segment may have one of these marks in its layer number.
const FINISHED = 0x80000000u;
const REVERSED = 0x40000000u;
const DROPPED = 0x20000000u;
const LAYER_BITS = 0x1fffffffu;

// A bridge, which is FINISHED, or a change to the segment of one triangle.
struct Amendment {
    start: vec2i,
    end: vec2i,
    marked_layer: u32,
    // A bridge's position among those of its layer, or else the triangle.
    number: u32,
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

// Where one mesh lies in `faces` and `vertices`. Its faces number its vertices from zero.
struct MeshPlace {
    first_face: u32,
    first_vertex: u32,
}

struct PlaneRange {
    first: u32,
    stop: u32,
}

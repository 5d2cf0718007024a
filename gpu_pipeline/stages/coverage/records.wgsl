// What the kernels of masks share. Coordinates are fine steps, across and down from the screen's top left.

#include "runtime/extent.wgsl"

// Each level of the tree of pixels tells 32 parts apart, with a bit for each.
const LEVEL_BITS = 5u;
// A root of the tree stands for two to this power of pixels.
const ROOT_BITS = 15u;

struct Raster {
    width: u32,
    // Black pixels before each row.
    margin: u32,
    // Pixels in all, with the margins.
    size: u32,
    roots_per_layer: u32,
    fine_bits: u32,
    antialias: u32,
    // How many of a grey's 8 bits are kept.
    grey_bits: u32,
    // 1 if material begins at the edges that run down, and 0 if it ends there.
    begins_downward: u32,
}

struct Level {
    shift: u32,
}

// One with no sign stands for its layer's first and last pixel, so that both have a step.
struct Edge {
    top: vec2i,
    along: vec2i,
    sign: i32,
    layer: u32,
}

// The part of an edge within one row. Its ends are measured from the left side of its first pixel.
struct Span {
    first_pixel: u32,
    left: i32,
    right: i32,
    // Negative where material ends.
    height: i32,
    layer: u32,
}

// From this pixel on, twice the covered area of a pixel is greater by `change`.
struct Step {
    pixel: u32,
    change: i32,
    // Where the step has got to in the tree.
    node: u32,
}

// A run lasts until the next. A layer's last run starts past its pixels, and only marks the end.
struct Run {
    start: u32,
    grey: u32,
}

// The first row or column whose centre is not before this.
fn next_centre(fine: i32, bits: u32) -> i32 {
    return (fine + (1i << (bits - 1u)) - 1) >> bits;
}

// The first row that an edge counts in, and the one after its last.
fn rows_of(edge: Edge, screen: Raster) -> vec2i {
    let bits = screen.fine_bits;
    let bottom = edge.top.y + edge.along.y;
    if screen.antialias == 0u {
        return vec2i(next_centre(edge.top.y, bits), next_centre(bottom, bits));
    }
    let first = edge.top.y >> bits;
    return vec2i(first, select(((bottom - 1) >> bits) + 1, first, edge.along.y == 0));
}

fn bit_of(pixel: u32, shift: u32) -> u32 {
    return 1u << ((pixel >> shift) % (1u << LEVEL_BITS));
}

// As the screen shows it, so that neighbours of one level make one run.
fn grey_of(doubled_area: i32, screen: Raster) -> u32 {
    let bits = 2u * screen.fine_bits + 1u;
    let grey = (255u * u32(clamp(doubled_area, 0, 1i << bits)) + (1u << (bits - 1u))) >> bits;
    let level = grey >> (8u - screen.grey_bits);
    let white = (1u << screen.grey_bits) - 1u;
    return level * (255u / white) + min(level, 1u) * (255u % white);
}

// A tree of boxes over the edges of one or two sets of rings, which lie set after set and layer after layer.
// Node k of level n is the box around the edges from k·8ⁿ up to (k + 1)·8ⁿ, so the tree needs no links.

#include "stages/common/records.wgsl"

const FAN_BITS = 3u;
const LEVELS = 6u;
// The work of a search is counted in so many turns. The first of them are free.
const TURNS_PER_WORK = 256u;
const PROBES_PER_RING = 16u;
const CONFIRMED = 2u;
const SECTORS = 32u;
const HAIRLINE = 6;

// An edge's side of its polygon. Very short edges are neither held nor free.
const HELD = 1u;
const FREE = 2u;
const CURL_PER_RADIAN = 1024u;

// The rows of `tallies`. From GIVEN_UP on, each layer has one.
const WORK = 0u;
const LISTED = 1u;
const GIVEN_UP = 2u;

struct Search {
    layers: u32,
    // Room for the nodes of level 1: a multiple of 2 to the power of LEVELS. Each level has half of the last's.
    nodes: u32,
    most_work: u32,
    distance: i32,
    most_pairs: u32,
    // One less than a power of two, and no less than any ring's number.
    hash_mask: u32,
}

struct Level {
    number: u32,
}

struct RingEdge {
    start: vec2i,
    end: vec2i,
    ring: u32,
    // Its layer, plus the number of layers if it is in the second set.
    slot: u32,
}

struct Box {
    low: vec2i,
    high: vec2i,
}

struct Spot {
    point: vec2i,
    layer: u32,
}

struct Look {
    origin: vec2i,
    eye: vec2i,
    // Zero to look all round.
    ahead: vec2i,
    layer: u32,
}

struct Pair {
    one: u32,
    other: u32,
}

// Of a ring: the ends of its runs of held edges, and an upper bound on the left turns within them.
struct Runs {
    stops: atomic<u32>,
    curl: atomic<u32>,
}

fn box_of(a: vec2i, b: vec2i) -> Box {
    return Box(min(a, b), max(a, b));
}

// The box around a point and two ways from it, with a margin. It stops at the ends of the integers.
fn box_around(point: vec2i, one: vec2i, other: vec2i, margin: i32) -> Box {
    let low = min(min(one, other), vec2i()) - margin;
    let high = max(max(one, other), vec2i()) + margin;
    return Box(max(point, -LARGEST - low) + low, min(point, LARGEST - high) + high);
}

fn square_around(point: vec2i, margin: i32) -> Box {
    return box_around(point, vec2i(), vec2i(), margin);
}

fn node_row(nodes: u32, level: u32, node: u32) -> u32 {
    return 2u * nodes - ((2u * nodes) >> (level - 1u)) + node;
}

fn magnitude(value: Wide) -> Wide {
    if sign_of(value) < 0 {
        return negate(value);
    }
    return value;
}

fn as_float(value: Wide) -> f32 {
    return f32(sign_of(value)) * approximate(magnitude(value));
}

// Whether a point is within the distance of the edge `along`, from whose start it lies `away`.
fn is_near(along: vec2i, away: vec2i, distance: i32) -> bool {
    let square = multiply(distance, distance);
    let length = dot_product(along, along);
    let ahead = dot_product(along, away);
    if sign_of(ahead) <= 0 {
        return !is_below(square, dot_product(away, away));
    }
    if !is_below(ahead, length) {
        return !is_below(square, dot_product(away - along, away - along));
    }
    let aside = magnitude(cross_product(along, away));
    return compare(Fraction(aside, length), Fraction(square, aside)) <= 0;
}

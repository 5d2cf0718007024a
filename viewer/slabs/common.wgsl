// What the three steps share: trace.wgsl, then walls.wgsl and faces.wgsl.
//
// They work in a frame at the eye: x to the right, y ahead but level, and heights above the eye. The camera
// looks down by an angle whose cosine and sine are `tilt`. It never rolls, so each row of samples meets a
// level plane in a line of constant y and constant depth.

struct Step {
    anchor: vec2<i32>,        // a grid point near what is looked at, so that floats stay small
    anchor_seen: vec2<f32>,   // that point in the eye's frame
    right: vec2<f32>,         // one grid step along X is (right.x, -right.y) in that frame
    tilt: vec2<f32>,
    focal: vec2<f32>,         // samples for each unit of sideways distance over depth
    size: vec2<u32>,
    keep_normal: vec2<f32>,   // the section keeps dot(point, keep_normal) <= keep_limit
    keep_limit: f32,
    eye_height: f32,
    near: f32,
    tolerance: f32,           // in samples
    first_stretch: u32,
    stretch_count: u32,
    first_run: u32,
    run_count: u32,
    first_slab: u32,
    word_count: u32,          // a word has a bit for each of 32 slabs
};

struct Slab { low: f32, high: f32, tag: u32, flags: u32 };
const EXACT = 1u;        // never simplified
const CUT_ON_TOP = 2u;   // that face gets CUT_TAG
const CUT_BELOW = 4u;
const SEAMED = 8u;       // the foot of its walls gets SEAM_TAG
const MARKED = 16u;      // leaves a sample however small it is

struct Edge {
    a: vec2<f32>,
    b: vec2<f32>,
    slab: u32,
    rows: u32,   // for a rim: the first row that it crosses, and in the high 16 bits the row after the last
};

@group(0) @binding(0) var<uniform> given: Step;
@group(0) @binding(1) var<storage, read> slabs: array<Slab>;

// A sample of the depth map is the float 1 / depth with a tag in its lowest bits, or 0 for nothing. Positive
// floats sort as their bits do, so atomicMax keeps the nearest surface, and among equals the highest tag.
const TAG_MASK = 31u;
const CUT_TAG = 4u;
const SEAM_TAG = 8u;

fn sample_of(nearness: f32, tag: u32) -> u32 {
    return (bitcast<u32>(nearness) & ~TAG_MASK) | tag;
}

fn depth_at(ahead: f32, height: f32) -> f32 {
    return ahead * given.tilt.x - height * given.tilt.y;
}

fn upward_at(ahead: f32, height: f32) -> f32 {
    return ahead * given.tilt.y + height * given.tilt.x;
}

// The height over the eye of the face that it sees: the top from above, the underside from below, or else 0.
fn face_height(slab: Slab) -> f32 {
    return clamp(given.eye_height, slab.low, slab.high) - given.eye_height;
}

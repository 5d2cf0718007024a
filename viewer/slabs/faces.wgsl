// Fills tops and undersides with no triangulation, 32 slabs at a time.
//
// Every sample has a word, with a bit for each slab. `toggle` flips a slab's bit wherever its rim crosses a
// row. `fill` then walks along the row with a running XOR, whose set bits are the slabs that the sample is
// inside by the even-odd rule. The highest of those is the nearest from above, and the lowest from below.
//
//     toggles of slab 1    . . 1 . . . . 1 . .
//     toggles of slab 0    1 . . . . . . . . 1
//     seen from above      0 0 1 1 1 1 1 0 0 .

struct Counts { draw: vec4<u32>, dispatch: vec3<u32>, rims: u32 };

@group(0) @binding(2) var<storage, read> counts: Counts;
@group(0) @binding(3) var<storage, read> rims: array<Edge>;
// For each word and row: how far its first toggle is from the right side, its last toggle, and the columns.
// `fill` leaves all of it zero.
@group(0) @binding(4) var<storage, read_write> toggles: array<atomic<u32>>;
@group(0) @binding(5) var<storage, read_write> depth_map: array<atomic<u32>>;

const HEADER = 2u;

fn start_of_row(word: u32, row: u32) -> u32 {
    return (word * given.size.y + row) * (given.size.x + HEADER);
}

// How far the rays of a row go ahead and up, for each unit of depth.
fn ray_of(row: u32) -> vec2<f32> {
    let slope = (0.5 * f32(given.size.y) - 0.5 - f32(row)) / given.focal.y;
    return vec2(given.tilt.x + slope * given.tilt.y, slope * given.tilt.x - given.tilt.y);
}

// What the section keeps of a row is all to one side of one point. Toggles on the other side are moved to that
// point, where they cancel in pairs.
fn within_section(x: f32, ahead: f32) -> f32 {
    let normal = given.keep_normal;
    let room = (given.keep_limit - normal.y * ahead) / max(abs(normal.x), 1e-12);
    let kept = select(min(x, room), max(x, -room), normal.x < 0.0);
    return select(kept, x, all(normal == vec2(0.0)));
}

@compute @workgroup_size(64)
fn toggle(@builtin(global_invocation_id) thread: vec3<u32>) {
    if (thread.x >= counts.rims) {
        return;
    }
    let rim = rims[thread.x];
    let height = face_height(slabs[rim.slab]);
    let bit = rim.slab - given.first_slab;
    let width = f32(given.size.x);
    for (var row = rim.rows & 0xffffu; row < (rim.rows >> 16u); row++) {
        let ray = ray_of(row);
        let depth = height / ray.y;
        if (depth > given.near && ray.y != 0.0) {
            let ahead = depth * ray.x;
            let x = within_section(mix(rim.a.x, rim.b.x, saturate((ahead - rim.a.y) / (rim.b.y - rim.a.y))), ahead);
            let column = u32(clamp(ceil(0.5 * width - 0.5 + given.focal.x * x / depth), 0.0, width));
            let start = start_of_row(bit / 32u, row);
            atomicMax(&toggles[start], given.size.x - column);
            atomicMax(&toggles[start + 1u], column + 1u);
            if (column < given.size.x) {
                atomicXor(&toggles[start + HEADER + column], 1u << (bit % 32u));
            }
        }
    }
}

// The sample of the nearest slab among the bits of `inside`. The row's rays go up by `rise` per unit of depth.
fn nearest_face(inside: u32, first_slab: u32, rise: f32) -> u32 {
    let from_above = rise < 0.0;
    let slab = slabs[first_slab + select(firstTrailingBit(inside), firstLeadingBit(inside), from_above)];
    let is_cut = (slab.flags & select(CUT_BELOW, CUT_ON_TOP, from_above)) != 0u;
    var tag = slab.tag | select(0u, CUT_TAG, is_cut);
    // Problems of several kinds share a layer. From below too, the last of them is on top.
    var others = select(inside & (inside - 1u), 0u, from_above || (slab.flags & MARKED) == 0u);
    while (others != 0u && slabs[first_slab + firstTrailingBit(others)].low == slab.low) {
        tag = slabs[first_slab + firstTrailingBit(others)].tag;
        others &= others - 1u;
    }
    return sample_of(rise / face_height(slab), tag);
}

@compute @workgroup_size(64)
fn fill(@builtin(global_invocation_id) thread: vec3<u32>) {
    let row = thread.x;
    if (row >= given.size.y) {
        return;
    }
    let start = start_of_row(thread.y, row);
    let first = given.size.x - atomicExchange(&toggles[start], 0u);
    let stop = min(atomicExchange(&toggles[start + 1u], 0u), given.size.x);
    let rise = ray_of(row).y;
    var inside = 0u;
    var face = 0u;
    for (var column = first; column < stop; column++) {
        let flips = atomicLoad(&toggles[start + HEADER + column]);
        if (flips != 0u) {
            atomicStore(&toggles[start + HEADER + column], 0u);
            inside ^= flips;
            face = 0u;
            if (inside != 0u) {
                face = nearest_face(inside, given.first_slab + 32u * thread.y, rise);
            }
        }
        if (face != 0u) {
            atomicMax(&depth_map[row * given.size.x + column], face);
        }
    }
}

// What the kernels of the offset share. A ring's value is its radius, negative to shrink.

#include "stages/common/records.wgsl"

// The value of a ring that is not moved, and whose edges run the other way.
const REVERSED = 0x7fffffff;

struct Offset {
    direction_count: u32,
    gentle_chord: u32,
    mitred: u32,
}

// The way from one moved edge to the next. One point is a mitre, which is `arriving`.
struct Join {
    arriving: vec2i,
    leaving: vec2i,
    ring: u32,
    // The arc's first direction, or NONE to go through the original point.
    first_direction: u32,
    points: u32,
}

fn square_root(value: Wide) -> u32 {
    // A float gives a first guess, which exact comparisons correct.
    let guess = u32(sqrt(approximate(value)));
    let error = subtract(value, multiply_unsigned(guess, guess));
    let size = select(approximate(error), -approximate(negate(error)), sign_of(error) < 0);
    var root = u32(i32(guess) + i32(floor(size / (2.0 * f32(guess)))));
    root -= u32(is_below(value, multiply_unsigned(root, root)));
    root += u32(!is_below(value, multiply_unsigned(root + 1u, root + 1u)));
    return root;
}

struct Scaled {
    vector: vec2i,
    former_length: u32,
}

fn scaled_to(vector: vec2i, length: i32) -> Scaled {
    // Short vectors are magnified first, so that their length is known to 29 bits.
    let shift = 30u - bit_length(u32(max(abs(vector.x), abs(vector.y))));
    let large = vector << vec2u(shift);
    let root = i32(square_root(dot_product(large, large)));
    let x = nearest(halves_along(length, ratio(large.x, root)));
    let y = nearest(halves_along(length, ratio(large.y, root)));
    return Scaled(vec2i(x, y) * sign(vector), u32(root) >> shift);
}

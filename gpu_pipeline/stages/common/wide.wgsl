// Exact integer arithmetic beyond 32 bits. Differences of coordinates are below 2^30 in size.

#include "stages/common/product_{int64}.wgsl"

// 64 bits, unsigned or in two's complement.
struct Wide {
    low: u32,
    high: u32,
}

// 128 bits, unsigned.
struct Long {
    low: Wide,
    high: Wide,
}

// Between 0 and 1, with a positive denominator below 2^63.
struct Fraction {
    numerator: Wide,
    denominator: Wide,
}

struct Quotient {
    floor: u32,
    exact: bool,
}

// A coordinate to the half step below it, which gives both its floor and its nearest integer.
struct Halves {
    count: i32,
    exact: bool,
}

fn widen(value: u32) -> Wide {
    return Wide(value, 0u);
}

fn add(a: Wide, b: Wide) -> Wide {
    let low = a.low + b.low;
    return Wide(low, a.high + b.high + u32(low < a.low));
}

fn subtract(a: Wide, b: Wide) -> Wide {
    return Wide(a.low - b.low, a.high - b.high - u32(a.low < b.low));
}

fn negate(a: Wide) -> Wide {
    return subtract(Wide(), a);
}

fn sign_of(a: Wide) -> i32 {
    return select(i32((a.low | a.high) != 0u), -1, i32(a.high) < 0);
}

fn is_below(a: Wide, b: Wide) -> bool {
    return (a.high < b.high) | ((a.high == b.high) & (a.low < b.low));
}

fn cross_product(a: vec2i, b: vec2i) -> Wide {
    return subtract(multiply(a.x, b.y), multiply(a.y, b.x));
}

fn dot_product(a: vec2i, b: vec2i) -> Wide {
    return add(multiply(a.x, b.x), multiply(a.y, b.y));
}

// 1 where b points to the left of a, -1 to the right, 0 along the same line.
fn turn(a: vec2i, b: vec2i) -> i32 {
    return sign_of(cross_product(a, b));
}

fn scale(a: Wide, factor: u32) -> Long {
    let low = multiply_unsigned(a.low, factor);
    let high = add(multiply_unsigned(a.high, factor), widen(low.high));
    return Long(Wide(low.low, high.low), widen(high.high));
}

fn multiply_wide(a: Wide, b: Wide) -> Long {
    let low = scale(a, b.low);
    let high = scale(a, b.high);
    let middle = add(Wide(low.low.high, low.high.low), high.low);
    let carry = u32(is_below(middle, high.low));
    return Long(Wide(low.low.low, middle.low), Wide(middle.high, high.high.low + carry));
}

fn subtract_long(a: Long, b: Long) -> Long {
    let borrow = widen(u32(is_below(a.low, b.low)));
    return Long(subtract(a.low, b.low), subtract(subtract(a.high, b.high), borrow));
}

// The sign of a - b.
fn compare(a: Fraction, b: Fraction) -> i32 {
    let left = multiply_wide(a.numerator, b.denominator);
    let right = multiply_wide(b.numerator, a.denominator);
    let difference = subtract_long(left, right);
    let high = sign_of(difference.high);
    return select(high, abs(sign_of(difference.low)), high == 0);
}

const TWO_TO_32 = 4294967296.0;
// 1 - 2^-19. It outweighs every rounding that WGSL allows in an estimate, so none is ever too high.
const UNDERESTIMATE = 0.99999809265136719;

fn approximate(a: Wide) -> f32 {
    return f32(a.high) * TWO_TO_32 + f32(a.low);
}

// A quotient that is never too high, for a dividend below 2^96.
fn underestimate_quotient(dividend: Long, reciprocal: f32) -> u32 {
    let upper = approximate(Wide(dividend.low.high, dividend.high.low));
    return u32((upper * TWO_TO_32 + f32(dividend.low.low)) * reciprocal);
}

// factor × part, for a factor up to 2^31. Floats only guess; the integer remainder decides.
fn times(factor: u32, part: Fraction) -> Quotient {
    let reciprocal = UNDERESTIMATE / approximate(part.denominator);
    let dividend = scale(part.numerator, factor);
    let coarse = underestimate_quotient(dividend, reciprocal);
    let rest = subtract_long(dividend, scale(part.denominator, coarse));
    let fine = underestimate_quotient(rest, reciprocal);
    // What is left now is under twice the denominator.
    let remainder = subtract(rest.low, scale(part.denominator, fine).low);
    let excess = subtract(remainder, part.denominator);
    let one_more = !is_below(remainder, part.denominator);
    return Quotient(coarse + fine + u32(one_more), sign_of(remainder) == 0 || sign_of(excess) == 0);
}

// length × part, for a length of either sign.
fn halves_along(length: i32, part: Fraction) -> Halves {
    let quotient = times(2u * u32(abs(length)), part);
    let count = i32(quotient.floor);
    return Halves(select(count, -count - i32(!quotient.exact), length < 0), quotient.exact);
}

fn floor_of(value: Halves) -> i32 {
    return value.count >> 1u;
}

// floor(value + 1/2).
fn nearest(value: Halves) -> i32 {
    return (value.count + 1) >> 1u;
}

fn is_whole(value: Halves) -> bool {
    return value.exact && (value.count & 1) == 0;
}

fn ratio(numerator: i32, denominator: i32) -> Fraction {
    return Fraction(widen(u32(abs(numerator))), widen(u32(abs(denominator))));
}

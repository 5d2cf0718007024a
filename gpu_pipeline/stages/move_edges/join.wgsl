// Reads: rings and the arc directions. Writes: the join at each point, and its number of points.
//
// Where moved edges part, an arc joins them. Where they overlap, the way through the original
// point keeps every winding number right, so that a shape smaller than the offset vanishes.
// docs/design/derivations.md has the reasons, with a diagram.

#include "stages/common/search.wgsl"
#include "stages/edges/rings.wgsl"
#include "stages/move_edges/records.wgsl"

@group(0) @binding(5) var<uniform> offset: Offset;
@group(0) @binding(6) var<storage, read> directions: array<vec2i>;
@group(0) @binding(7) var<storage, read_write> joins: array<Join>;
@group(0) @binding(8) var<storage, read_write> join_offsets: array<u32>;

// The greatest factor r² / (r² + a·b) of a mitre. Sharper corners than that get an arc.
const LONGEST_STRETCH = 4u;

fn in_upper_half(vector: vec2i) -> bool {
    return vector.y > 0 || (vector.y == 0 && vector.x > 0);
}

alias Sought = vec2i;

// Whether a direction lies at or before the normal, counter-clockwise from +x.
fn is_before(number: u32, normal: Sought) -> bool {
    let direction = directions[number];
    let same_half = in_upper_half(direction) == in_upper_half(normal);
    return select(in_upper_half(direction), turn(direction, normal) >= 0, same_half);
}

fn directions_passed(normal: vec2i) -> u32 {
    return partition_point(0u, offset.direction_count, normal);
}

// Where the two moved edges meet: (a + b) × r² / (r² + a·b).
fn mitre(a: vec2i, b: vec2i, radius: i32) -> vec2i {
    let square = multiply(radius, radius);
    let part = Fraction(square, scale(add(square, dot_product(a, b)), LONGEST_STRETCH).low);
    let x = halves_along((a.x + b.x) * i32(LONGEST_STRETCH), part);
    let y = halves_along((a.y + b.y) * i32(LONGEST_STRETCH), part);
    return vec2i(nearest(x), nearest(y));
}

fn may_mitre_parting(a: vec2i, b: vec2i, radius: i32) -> bool {
    let agreement = dot_product(a, b);
    let chord = multiply_unsigned(offset.gentle_chord, offset.gentle_chord);
    let gentle = !is_below(chord, dot_product(a - b, a - b)) && sign_of(agreement) > 0;
    let blunt = sign_of(add(multiply(3 * radius, radius), scale(agreement, LONGEST_STRETCH).low)) >= 0;
    return gentle || (blunt && offset.mitred != 0u);
}

// Going straight to the mitre, in place of through the original point, takes one from the winding number
// in a kite. That is safe where the kite lies within both edges' rectangles, which cover it twice.
fn may_mitre_overlap(a: vec2i, b: vec2i, radius: i32, shorter_edge: u32) -> bool {
    let area = cross_product(a, b);
    var size = area;
    if sign_of(area) < 0 {
        size = negate(area);
    }
    return !is_below(multiply_unsigned(u32(radius), shorter_edge), size) && sign_of(dot_product(a, b)) > 0;
}

fn join_at(edge: Edge, index: u32) -> Join {
    let way = sign(source_rings[edge.ring].value);
    let radius = abs(source_rings[edge.ring].value);
    if way == 0 || radius == REVERSED {
        return Join(vec2i(), vec2i(), edge.ring, NONE, 1u);
    }
    let previous = edge_in(edge.ring, select(index, edge.stop, index == edge.first) - 1u);
    let normal_before = (previous.end - previous.start).yx * vec2i(way, -way);
    let normal_after = (edge.end - edge.start).yx * vec2i(way, -way);
    let before = scaled_to(normal_before, radius);
    let after = scaled_to(normal_after, radius);
    let parts = turn(normal_before, normal_after) == way;
    let shorter_edge = min(before.former_length, after.former_length);

    // A point in the kites of all n corners would lose all n of its covers, so one corner is never cut.
    var mitred = index != edge.first && may_mitre_overlap(before.vector, after.vector, radius, shorter_edge);
    if parts {
        mitred = may_mitre_parting(before.vector, after.vector, radius);
    }
    if mitred && radius < i32((1u << 29u) / LONGEST_STRETCH) {
        return Join(mitre(before.vector, after.vector, radius), vec2i(), edge.ring, NONE, 1u);
    }
    if !parts {
        return Join(before.vector, after.vector, edge.ring, NONE, 3u);
    }
    let passed = directions_passed(normal_before);
    let swept = u32(way * (i32(directions_passed(normal_after)) - i32(passed)) + i32(offset.direction_count));
    return Join(before.vector, after.vector, edge.ring, passed - u32(way < 0), swept % offset.direction_count + 2u);
}

#for_each index below source_count
fn main() {
    let join = join_at(edge_at(index), index);
    joins[index] = join;
    join_offsets[index] = join.points;
}

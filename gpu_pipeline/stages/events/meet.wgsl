// Finds where another segment meets this one within one cell, and calls `found` for each such event.

#include "stages/bin/geometry.wgsl"

// One entry, with what every test of it needs.
struct Visit {
    number: u32,
    start: vec2i,
    along: vec2i,
    low: vec2i,
    high: vec2i,
    corner: vec2i,
    shifts: vec2u,
}

fn visit_of(entry: Entry) -> Visit {
    let segment = segments[entry.segment];
    let row = rows[entry.row];
    let low = min(segment.start, segment.end);
    let high = max(segment.start, segment.end);
    let shifts = vec2u(row.column_shift, row.row_shift);
    return Visit(entry.segment, segment.start, segment.end - segment.start, low, high, corner_of(entry, row), shifts);
}

// An event belongs to the cell that holds its point, so a pair that shares several cells finds it once.
fn holds(visit: Visit, point: vec2i) -> bool {
    return all((point - visit.corner) >> visit.shifts == vec2i());
}

// A measure of progress along the segment, for points on its line.
fn progress(visit: Visit, offset: vec2i) -> i32 {
    return select(offset.x * sign(visit.along.x), offset.y * sign(visit.along.y), visit.along.x == 0);
}

// What a segment on the same line adds to the cover of the stretch it lies on.
fn overlap(visit: Visit, other: u32, edge: vec2i) -> Cover {
    return Cover(0, sign(progress(visit, edge)), i32(other < visit.number), 0u);
}

// Handles an end of the other segment that lies on this one's line.
fn touch(visit: Visit, point: vec2i, change: Cover) {
    let reached = progress(visit, point - visit.start);
    let length = progress(visit, visit.along);
    if 0 < reached && reached < length && holds(visit, point) {
        found(ratio(reached, length), Stop(point, visit.number, 0u), change);
    }
}

// Handles a segment whose ends lie strictly on opposite sides of this one's line.
fn cross_over(visit: Visit, start: vec2i, edge: vec2i, change: Cover) {
    var part = Fraction(cross_product(start - visit.start, edge), cross_product(visit.along, edge));
    if sign_of(part.denominator) < 0 {
        part = Fraction(negate(part.numerator), negate(part.denominator));
    }
    if sign_of(part.numerator) <= 0 || !is_below(part.numerator, part.denominator) {
        return;
    }
    let x = halves_along(visit.along.x, part);
    let y = halves_along(visit.along.y, part);
    if holds(visit, visit.start + vec2i(floor_of(x), floor_of(y))) {
        let point = visit.start + vec2i(nearest(x), nearest(y));
        found(part, Stop(point, visit.number, u32(!(is_whole(x) && is_whole(y)))), change);
    }
}

// Returns what the other segment adds to the cover at this one's start by lying on it.
fn meet(visit: Visit, number: u32, other: Segment) -> Cover {
    let apart = (max(other.start, other.end) < visit.low) | (min(other.start, other.end) > visit.high);
    if any(apart) || number == visit.number {
        return Cover();
    }
    let edge = other.end - other.start;
    let start_side = turn(visit.along, other.start - visit.start);
    let end_side = turn(visit.along, other.end - visit.start);
    let left = i32(start_side > 0) - i32(end_side > 0);

    if start_side == 0 && end_side == 0 {
        let cover = overlap(visit, number, edge);
        let nearer = select(other.end, other.start, cover.stacked > 0);
        let further = select(other.start, other.end, cover.stacked > 0);
        touch(visit, nearer, cover);
        touch(visit, further, Cover(0, -cover.stacked, -cover.older, 0u));
        if progress(visit, nearer - visit.start) <= 0 && progress(visit, further - visit.start) > 0 {
            return cover;
        }
    } else if start_side == 0 || end_side == 0 {
        touch(visit, select(other.end, other.start, start_side == 0), Cover(left, 0, 0, 0u));
    } else if start_side != end_side {
        cross_over(visit, other.start, edge, Cover(left, 0, 0, u32(number < visit.number)));
    }
    return Cover();
}

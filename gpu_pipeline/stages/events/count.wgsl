// Reads: entries, and the members of their cells.
// Writes: each entry's number of events, the work of ordering them, and the cover at each segment's start.

#include "stages/events/meet.wgsl"
#include "stages/common/budget.wgsl"

// Comparing two events costs about this many tests of two segments.
const TESTS_PER_COMPARISON = 4u;

@group(0) @binding(0) var<uniform> batch: Batch;
@group(0) @binding(1) var<uniform> entry_count: Extent;
@group(0) @binding(2) var<storage, read> entries: array<Entry>;
@group(0) @binding(3) var<storage, read> rows: array<Row>;
@group(0) @binding(4) var<storage, read> cells: array<Cell>;
@group(0) @binding(5) var<storage, read> members: array<u32>;
@group(0) @binding(6) var<storage, read> segments: array<Segment>;
@group(0) @binding(7) var<storage, read_write> event_offsets: array<u32>;
@group(0) @binding(8) var<storage, read_write> covers: array<Cover>;
@group(0) @binding(9) var<storage, read_write> layers: array<Layer>;

var<private> event_total: u32;

fn found(along: Fraction, stop: Stop, change: Cover) {
    event_total++;
}

// The tie rule. It is the sign of first + e·second + e²·third for a tiny e, so a term counts only if those
// before it are zero. docs/design/derivations.md shows where the terms below come from.
fn first_sign(first: i32, second: i32, third: i32) -> i32 {
    return sign(select(first, select(second, third, second == 0), first == 0));
}

// What one segment adds to the winding number on the way from the cell's corner straight up,
// and then right, to the point just along the visited segment and just to the left of it.
fn winding_change(visit: Visit, other: Segment) -> i32 {
    let rising = first_sign(visit.along.y, visit.along.x, 0);
    let on_way_up = (other.start.x < visit.corner.x) != (other.end.x < visit.corner.x);
    let start_above = first_sign(visit.start.y - other.start.y, rising, 0);
    let on_way_right = start_above != first_sign(visit.start.y - other.end.y, rising, 0);
    if !(on_way_up || on_way_right) {
        return 0;
    }
    let edge = other.end - other.start;
    let bend = vec2i(visit.corner.x, visit.start.y);
    let bend_side = first_sign(turn(edge, bend - other.start), edge.y, edge.x * rising);
    var change = 0;
    if on_way_up {
        change += bend_side - first_sign(turn(edge, visit.corner - other.start), edge.y, -edge.x);
    }
    if on_way_right {
        let beside = turn(edge, visit.start - other.start);
        change += first_sign(beside, turn(edge, visit.along), progress(visit, edge)) - bend_side;
    }
    return change / 2;
}

#for_each index below entry_count
fn main() {
    let entry = entries[index];
    let layer = rows[entry.row].layer;
    if has_failed_except(layer, CROWDED_SEGMENT | ORDER_TESTS | CUT_SHORT) || is_corrupt() {
        event_offsets[index] = 0u;
        return;
    }
    let visit = visit_of(entry);
    let holds_start = holds(visit, visit.start);
    let cell = cells[entry.cell];
    let size = min(cells[entry.cell + 1u].members - cell.members, MOST_TURNS);
    var cover = Cover(cell.winding - cells[entry.cell - entry.column].winding, 1, 0, 0u);
    var member = 0u;
    for (; member < size; member++) {
        let number = members[cell.members + member];
        let other = segments[number];
        let lying = meet(visit, number, other);
        if holds_start {
            cover.left += winding_change(visit, other);
            cover.stacked += lying.stacked;
            cover.older += lying.older;
        }
    }
    if member != size {
        fail(layer, CUT_SHORT);
        blame_cell(layer, TOP_RANK, entry.cell);
    }
    if holds_start {
        covers[entry.segment] = cover;
    }
    charge(layer, entry.cell, event_total, TESTS_PER_COMPARISON, CROWDED_SEGMENT, ORDER_TESTS);
    event_offsets[index] = select(event_total, 0u, event_total != 0u && has_failed(layer));
}

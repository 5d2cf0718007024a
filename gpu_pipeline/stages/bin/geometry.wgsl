// A point on the line between two cells belongs to the one on the right, or above. That is the same as
// moving every corner left by a tiny d and down by d², so that no segment passes through one.

#include "stages/common/records.wgsl"

fn row_of(y: i32, grid: LayerGrid) -> i32 {
    return (y - grid.origin.y) >> grid.row_shift;
}

fn span_total(segment: Segment, grid: LayerGrid) -> u32 {
    let rows = u32(abs(row_of(segment.end.y, grid) - row_of(segment.start.y, grid))) + 1u;
    return select(0u, rows, grid.rows != 0u && has_length(segment));
}

fn entry_total(span: Span, row: Row) -> u32 {
    return u32(abs(i32(span.last_x >> row.column_shift) - i32(span.first_x >> row.column_shift))) + 1u;
}

fn corner_of(entry: Entry, row: Row) -> vec2i {
    return row.origin + vec2i(i32(entry.column << row.column_shift), 0);
}

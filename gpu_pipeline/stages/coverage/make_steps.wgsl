// Reads: spans. Writes: their steps, each at its root of the tree. docs/design/derivations.md derives the coverage.

#include "stages/common/owner.wgsl"
#include "stages/common/wide.wgsl"
#include "stages/coverage/records.wgsl"

@group(0) @binding(0) var<uniform> raster: Raster;
@group(0) @binding(1) var<uniform> span_count: Extent;
@group(0) @binding(2) var<uniform> step_count: Extent;
@group(0) @binding(3) var<storage, read> spans: array<Span>;
@group(0) @binding(4) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> steps: array<Step>;

// How much of the span's height lies left of a column.
fn passed_by(span: Span, column: i32) -> i32 {
    if column <= 0 {
        return 0;
    }
    let border = column << raster.fine_bits;
    if border >= span.right {
        return abs(span.height);
    }
    return i32(times(u32(abs(span.height)), ratio(border - span.left, span.right - span.left)).floor);
}

// Twice the area of a pixel that lies right of the span, given the height passed at the pixel's two sides.
fn covered(span: Span, column: i32, passed: vec2i) -> i32 {
    let side = 1i << raster.fine_bits;
    let border = (column + 1) * side;
    let widths = (border - max(span.left, border - side)) + (border - min(span.right, border));
    return 2 * side * passed.x + (passed.y - passed.x) * widths;
}

#for_each index below step_count
fn main() {
    let owner = owner_of(index, length_of(span_count));
    let span = spans[owner];
    let column = i32(index - owner_offsets[owner]);
    let passed = vec3i(passed_by(span, column - 1), passed_by(span, column), passed_by(span, column + 1));
    let change = covered(span, column, passed.yz) - covered(span, column - 1, passed.xy);
    let pixel = span.first_pixel + u32(column);
    let root = span.layer * raster.roots_per_layer + (pixel >> ROOT_BITS);
    steps[index] = Step(pixel, change * sign(span.height), root);
}

// Reads: cells and sections, and the running number of segments before each square.
// Writes: the segments, and the batch's status if their numbers disagree.

#include "stages/contours/squares.wgsl"
#include "stages/common/status.wgsl"

@group(0) @binding(5) var<storage, read> cell_nodes: array<i32>;
@group(0) @binding(6) var<storage, read> square_offsets: array<u32>;
@group(0) @binding(7) var<storage, read_write> segments: array<Segment>;
@group(0) @binding(8) var<storage, read_write> layers: array<Layer>;

// From the square's first corner. Neighbours must get the same point, so a side is measured from its lower end.
fn point_on(side: u32, depths: vec4i, section: Section) -> vec2i {
    let is_upright = (side & 1u) != 0u;
    let is_far = side == 1u || side == 2u;
    let near = select(depths.xy, depths.xw, is_upright);
    let ends = select(near, select(depths.wz, depths.yz, is_upright), is_far);
    let exact = nearest(halves_along(section.step, ratio(ends.x, ends.x - ends.y)));
    let point = vec2i(clamp(exact, section.clearance, section.step - section.clearance), i32(is_far) * section.step);
    return select(point, point.yx, is_upright);
}

#for_each index below square_count
fn main() {
    let square = square_at(index);
    var at = square_offsets[index];
    require_consistent(square_offsets[index + 1u] - at == countOneBits(square.leaving));
    let section = sections[square.section];
    let node = cell_nodes[square.cell];
    let corner = section.corner + vec2i(node % section.columns, node / section.columns % section.rows) * section.step;
    for (var left = square.leaving; left != 0u; left &= left - 1u) {
        let side = firstTrailingBit(left);
        // The three corners before this side's first, of which the nearest is the highest bit.
        let before = ~((square.within * 17u) >> (side + 1u)) & 7u;
        let entering = (side + 1u + firstLeadingBit(before)) & 3u;
        let start = corner + point_on(side, square.depths, section);
        segments[at] = Segment(start, corner + point_on(entering, square.depths, section), section.layer);
        at++;
    }
}

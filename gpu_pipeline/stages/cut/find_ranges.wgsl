// Reads: the mesh and the planes. Writes: the planes that cut each triangle, and tallies of
// how many more triangles each plane cuts than the one below.

#include "stages/common/search.wgsl"
#include "stages/cut/triangles.wgsl"

@group(0) @binding(6) var<uniform> triangle_count: Extent;
@group(0) @binding(7) var<storage, read_write> plane_ranges: array<PlaneRange>;
@group(0) @binding(8) var<storage, read_write> tallies: array<atomic<i32>>;

alias Sought = i32;

fn is_before(plane: u32, z: Sought) -> bool {
    return planes[plane] < z;
}

#for_each triangle below triangle_count
fn main() {
    let corners = triangle_at(triangle);
    let first = partition_point(0u, cut.plane_count, min(corners.a.z, min(corners.b.z, corners.c.z)));
    let stop = partition_point(first, cut.plane_count, max(corners.a.z, max(corners.b.z, corners.c.z)));
    plane_ranges[triangle] = PlaneRange(first, stop);
    if first < stop {
        let copy = (triangle % cut.tally_copies) * (cut.plane_count + 1u);
        atomicAdd(&tallies[copy + first], 1);
        atomicSub(&tallies[copy + stop], 1);
    }
}

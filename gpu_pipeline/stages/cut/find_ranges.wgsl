// Reads: the mesh and the planes. Writes: the planes that cut each triangle, and tallies of
// how many more triangles each plane cuts than the one below.

#include "stages/cut/records.wgsl"

@group(0) @binding(0) var<uniform> cut: Cut;
@group(0) @binding(1) var<uniform> triangle_count: Extent;
@group(0) @binding(2) var<storage, read> vertices: array<Vertex>;
@group(0) @binding(3) var<storage, read> faces: array<Face>;
@group(0) @binding(4) var<storage, read> planes: array<i32>;
@group(0) @binding(5) var<storage, read_write> plane_ranges: array<PlaneRange>;
@group(0) @binding(6) var<storage, read_write> tallies: array<atomic<i32>>;

fn planes_below(z: i32) -> u32 {
    var low = 0u;
    var high = cut.plane_count;
    while low < high {
        let middle = (low + high) / 2u;
        if planes[middle] < z {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    let triangle = item_index(thread);
    if triangle >= length_of(triangle_count) {
        return;
    }
    let face = faces[triangle];
    let z = vec3i(vertices[face.a].z, vertices[face.b].z, vertices[face.c].z);
    let first = planes_below(min(z.x, min(z.y, z.z)));
    let stop = planes_below(max(z.x, max(z.y, z.z)));
    plane_ranges[triangle] = PlaneRange(first, stop);
    if first < stop {
        let copy = (triangle % cut.tally_copies) * (cut.plane_count + 1u);
        atomicAdd(&tallies[copy + first], 1);
        atomicSub(&tallies[copy + stop], 1);
    }
}

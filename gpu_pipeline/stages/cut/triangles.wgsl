// The triangles of the meshes that are cut as one. `owner_offsets` numbers them through all those meshes.

#include "stages/cut/records.wgsl"
#include "stages/common/owner.wgsl"

@group(0) @binding(0) var<uniform> cut: Cut;
@group(0) @binding(1) var<storage, read> vertices: array<Vertex>;
@group(0) @binding(2) var<storage, read> faces: array<Face>;
@group(0) @binding(3) var<storage, read> mesh_places: array<MeshPlace>;
@group(0) @binding(4) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(5) var<storage, read> planes: array<i32>;

struct Triangle {
    a: vec3i,
    b: vec3i,
    c: vec3i,
}

fn corner(number: u32) -> vec3i {
    let vertex = vertices[number];
    return vec3i(vertex.x - cut.shift_x, vertex.y - cut.shift_y, vertex.z - cut.shift_z);
}

fn triangle_at(number: u32) -> Triangle {
    let mesh = owner_of(number, cut.mesh_count);
    let place = mesh_places[mesh];
    let face = faces[place.first_face + number - owner_offsets[mesh]];
    let first = place.first_vertex;
    return Triangle(corner(first + face.a), corner(first + face.b), corner(first + face.c));
}

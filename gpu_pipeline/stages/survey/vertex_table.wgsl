// The table of vertices, by the hashes of their places.

#include "stages/survey/table.wgsl"

@group(0) @binding(4) var<storage, read> vertex_keys: array<vec2i>;

fn key_of(vertex: u32) -> vec2i {
    return vertex_keys[vertex];
}

// Reads: the forest. Writes: each face's root, and for each root the complement of its first face.

#include "stages/survey/forest.wgsl"

@group(0) @binding(4) var<storage, read_write> face_cores: array<u32>;
@group(0) @binding(5) var<storage, read_write> first_faces: array<atomic<u32>>;

#for_each index below step_count
fn main() {
    let face = survey_step.first + index;
    let root = ranked(root_of(ranked(face)));
    face_cores[face] = root;
    // Looking first spares most of a large core's faces the queue for one word.
    if atomicLoad(&first_faces[root]) < ~face {
        atomicMax(&first_faces[root], ~face);
    }
}

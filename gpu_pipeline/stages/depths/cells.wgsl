// The cell that begins at a node, from the kernel's `depths`. Its twin is `cells_of` in hollowing/cells.py.

#include "stages/depths/records.wgsl"
#include "stages/contours/records.wgsl"

fn without_film(node: i32) -> i32 {
    let depth = depths[node];
    if depth <= 0 || depth >= FILM_DEPTH {
        return depth;
    }
    for (var near = 0; near < 27; near++) {
        let offset = ((near / 9 - 1) * slab.rows + near / 3 % 3 - 1) * slab.columns + near % 3 - 1;
        if depths[node + offset] >= FILM_DEPTH {
            return depth;
        }
    }
    return -PER_PITCH;
}

fn face_at(node: i32) -> vec4i {
    let above = node + slab.columns;
    return vec4i(without_film(node), without_film(node + 1), without_film(above + 1), without_film(above));
}

fn cell_at(node: i32) -> Cube {
    return Cube(face_at(node), face_at(node + slab.rows * slab.columns));
}

// Reads: the mesh, the planes and each segment's triangle and mark. Writes: each segment's ends.

#include "stages/cut/triangles.wgsl"

@group(0) @binding(6) var<uniform> segment_count: Extent;
@group(0) @binding(7) var<storage, read_write> segments: array<Segment>;

// Always from the lower end, so that the triangles on both sides of an edge get the same point.
fn point_on_edge(a: vec3i, b: vec3i, plane: i32) -> vec2i {
    let lower = select(a, b, b.z < a.z);
    let edge = select(b - a, a - b, b.z < a.z);
    let part = ratio(plane - lower.z, edge.z);
    return lower.xy + vec2i(nearest(halves_along(edge.x, part)), nearest(halves_along(edge.y, part)));
}

#for_each index below segment_count
fn main() {
    let marked_layer = segments[index].layer;
    let layer = marked_layer & LAYER_BITS;
    if marked_layer != layer {
        segments[index].layer = layer;
    }
    if (marked_layer & DROPPED) != 0u {
        segments[index].end = segments[index].start;
    }
    if (marked_layer & (FINISHED | DROPPED)) != 0u {
        return;
    }
    let plane = planes[cut.first_plane + layer];
    let triangle = triangle_at(u32(segments[index].start.x));
    let a = triangle.a;
    let b = triangle.b;
    let c = triangle.c;

    // One corner is alone on its side of the plane.
    let a_alone = (b.z > plane) == (c.z > plane);
    let b_alone = (a.z > plane) == (c.z > plane);
    let alone = select(select(c, b, b_alone), a, a_alone);
    let next = point_on_edge(alone, select(select(a, c, b_alone), b, a_alone), plane);
    let previous = point_on_edge(alone, select(select(b, a, b_alone), c, a_alone), plane);

    // Running from where the triangle's edges go down to where they go up puts the material on the left.
    let from_next = (alone.z > plane) != ((marked_layer & REVERSED) != 0u);
    segments[index].start = select(previous, next, from_next);
    segments[index].end = select(next, previous, from_next);
}

// Draws each wall that trace.wgsl listed as two triangles, into the depth map.

@group(0) @binding(2) var<storage, read> walls: array<Edge>;
@group(0) @binding(3) var<storage, read_write> depth_map: array<atomic<u32>>;

// Walls that coincide differ by rounding. This much for each step of the tag lets the higher tag win.
const TAG_LEAD = 512u;
const SEAM_SAMPLES = 1.5;

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) above_foot: f32,
    @location(1) @interpolate(flat) tag: u32,
};

@vertex
fn place_corner(@builtin(vertex_index) index: u32) -> Corner {
    let wall = walls[index / 6u];
    let slab = slabs[wall.slab];
    // The corners are a, b, b' and a, b', a', where ' is on top.
    let point = select(wall.a, wall.b, ((0x16u >> (index % 6u)) & 1u) != 0u);
    let on_top = ((0x34u >> (index % 6u)) & 1u) != 0u;
    var height = select(slab.low, slab.high, on_top) - given.eye_height;
    let sample = max(depth_at(point.y, height), given.near) / given.focal.y;
    // A fallback layer or a problem must show, even if it is thin enough to pass between two samples.
    let lacking = select(0.0, max(sample - (slab.high - slab.low), 0.0), slab.tag != 0u);
    height += select(-0.5, 0.5, on_top) * lacking;
    let depth = depth_at(point.y, height);
    let flat = vec2(point.x, upward_at(point.y, height)) * 2.0 * given.focal / vec2<f32>(given.size);
    let above_foot = select(0.0, (slab.high - slab.low) / sample, on_top);
    return Corner(
        vec4(flat, given.near, depth), select(SEAM_SAMPLES + 1.0, above_foot, (slab.flags & SEAMED) != 0u), slab.tag
    );
}

@fragment
fn write_sample(corner: Corner) -> @location(0) vec4<f32> {
    let tag = corner.tag | select(0u, SEAM_TAG, corner.above_foot < SEAM_SAMPLES);
    let place = u32(corner.position.y) * given.size.x + u32(corner.position.x);
    atomicMax(&depth_map[place], sample_of(corner.position.w, tag) + corner.tag * TAG_LEAD);
    return vec4(0.0);
}

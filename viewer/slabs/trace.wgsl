// A thread follows one run of a ring. It drops the points that would not show, and lists the edges twice: as
// the rims of level faces, and, less what the section removes, as the walls that face the eye.

const POINTS_PER_RUN = 32u;

// A ring, or a part of a long one: `count` edges, through its own points and on to `end`.
struct Stretch { end: vec2<i32>, first: u32, count: u32, slab: u32, row: u32, first_run: u32, runs: u32 };
struct Run { end: vec2<i32>, first: u32, count: u32, slab: u32, row: u32 };

// Laid out as the arguments of an indirect draw and of an indirect dispatch.
struct Counts {
    wall_corners: atomic<u32>, instances: u32, first_corner: u32, first_instance: u32,
    rim_groups: atomic<u32>, groups_y: u32, groups_z: u32,
    rims: atomic<u32>,
};

@group(0) @binding(2) var<storage, read> points: array<vec2<i32>>;
@group(0) @binding(3) var<storage, read> stretches: array<Stretch>;
@group(0) @binding(4) var<storage, read> shown: array<u32>;
@group(0) @binding(5) var<storage, read_write> counts: Counts;
@group(0) @binding(6) var<storage, read_write> walls: array<Edge>;
@group(0) @binding(7) var<storage, read_write> rims: array<Edge>;
@group(0) @binding(8) var<storage, read_write> depth_map: array<atomic<u32>>;

// Every stretch has a run or more, which narrows the search for this one's: to nothing, if all rings are short.
fn run_at(number: u32) -> Run {
    let wanted = given.first_run + number;
    var low = given.first_stretch + number - min(number, given.run_count - given.stretch_count);
    var high = given.first_stretch + min(number, given.stretch_count - 1u);
    while (low < high) {
        let middle = (low + high + 1u) / 2u;
        if (stretches[middle].first_run <= wanted) {
            low = middle;
        } else {
            high = middle - 1u;
        }
    }
    let stretch = stretches[low];
    let own = wanted - stretch.first_run;
    let first = stretch.first + own * POINTS_PER_RUN;
    if (own + 1u < stretch.runs) {
        return Run(points[first + POINTS_PER_RUN], first, POINTS_PER_RUN, stretch.slab, stretch.row);
    }
    return Run(stretch.end, first, stretch.first + stretch.count - first, stretch.slab, stretch.row);
}

fn seen(point: vec2<i32>) -> vec2<f32> {
    let steps = vec2<f32>(point - given.anchor);
    return given.anchor_seen + vec2(dot(steps, given.right), steps.y * given.right.x - steps.x * given.right.y);
}

fn cross2(a: vec2<f32>, b: vec2<f32>) -> f32 {
    return a.x * b.y - a.y * b.x;
}

// The first row whose middle is below the point. An edge crosses the rows between those of its ends, so a
// ring crosses every row an even number of times, whatever the rounding.
fn row_below(ahead: f32, height: f32) -> u32 {
    let depth = depth_at(ahead, height);
    let rows = f32(given.size.y);
    let row = ceil(0.5 * rows - 0.5 - given.focal.y * upward_at(ahead, height) / max(depth, 1e-20));
    // On its way behind the eye, a plane leaves the picture on its own side of the horizon.
    return u32(clamp(select(select(rows, 0.0, height > 0.0), row, depth > 0.0), 0.0, rows));
}

fn add_rim(a: vec2<f32>, b: vec2<f32>, number: u32, height: f32) {
    let rows = vec2(row_below(a.y, height), row_below(b.y, height));
    if (rows.x != rows.y && height != 0.0) {
        let place = atomicAdd(&counts.rims, 1u);
        rims[place] = Edge(a, b, number, min(rows.x, rows.y) | (max(rows.x, rows.y) << 16u));
        if (place % 64u == 0u) {
            atomicAdd(&counts.rim_groups, 1u);
        }
    }
}

fn add_edge(a: vec2<f32>, b: vec2<f32>, number: u32, slab: Slab) {
    add_rim(a, b, number, face_height(slab));
    let beyond = vec2(dot(a, given.keep_normal), dot(b, given.keep_normal)) - given.keep_limit;
    let kept = beyond <= vec2(0.0);
    // Material lies to the left of an edge, so its wall is seen from the right.
    if (any(kept) && cross2(a, b - a) < 0.0) {
        let crossing = mix(a, b, beyond.x / select(beyond.x - beyond.y, 1.0, all(kept)));
        let wall = Edge(select(crossing, a, kept.x), select(crossing, b, kept.y), number, 0u);
        walls[atomicAdd(&counts.wall_corners, 6u) / 6u] = wall;
    }
}

fn mark(point: vec2<f32>, slab: Slab) {
    let height = 0.5 * (slab.low + slab.high) - given.eye_height;
    let depth = depth_at(point.y, height);
    let size = vec2<f32>(given.size);
    let place = 0.5 * size + given.focal * vec2(point.x, -upward_at(point.y, height)) / depth;
    let kept = dot(point, given.keep_normal) <= given.keep_limit;
    if (kept && depth > given.near && all(place >= vec2(0.0)) && all(place < size)) {
        atomicMax(&depth_map[u32(place.y) * given.size.x + u32(place.x)], sample_of(1.0 / depth, slab.tag));
    }
}

// Points are dropped by sleeve fitting. A line from `start` passes within t of a point at distance d if it
// is within asin(t / d) of the direction to it. All points so far leave a wedge of such lines, from `right`
// to `left`. When the next point is outside the wedge, or turns back, the edge ends at the one before it.
@compute @workgroup_size(64)
fn trace(@builtin(global_invocation_id) thread: vec3<u32>) {
    if (thread.x >= given.run_count) {
        return;
    }
    let run = run_at(thread.x);
    if (((shown[run.row / 32u] >> (run.row % 32u)) & 1u) == 0u) {
        return;
    }
    let slab = slabs[run.slab];
    let exact = (slab.flags & EXACT) != 0u;
    var start = seen(points[run.first]);
    if ((slab.flags & MARKED) != 0u) {
        mark(start, slab);
    }
    var last = start;
    var left = vec2(0.0);
    var right = vec2(0.0);
    var farthest = 0.0;
    for (var i = 1u; i <= run.count + 1u; i++) {
        let point = seen(select(run.end, points[run.first + min(i, run.count - 1u)], i < run.count));
        let depth = min(depth_at(start.y, face_height(slab)), depth_at(point.y, face_height(slab)));
        let tolerance = given.tolerance * max(depth, given.near) / given.focal.x;
        var way = point - start;
        let strays = cross2(right, way) < 0.0 || cross2(way, left) < 0.0 || length(way) < farthest - tolerance;
        if (exact || strays || i > run.count) {
            add_edge(start, last, run.slab, slab);
            start = last;
            way = point - start;
            farthest = 0.0;
            left = vec2(0.0);
            right = vec2(0.0);
        }
        let reach = length(way);
        if (reach > tolerance) {
            let along = way * sqrt(max(1.0 - tolerance * tolerance / (reach * reach), 0.0));
            let aside = vec2(-way.y, way.x) * (tolerance / reach);
            // A side that is not set yet is zero, and gives way to any other.
            left = select(left, along + aside, cross2(along + aside, left) >= 0.0);
            right = select(right, along - aside, cross2(right, along - aside) >= 0.0);
            farthest = max(farthest, reach);
        }
        last = point;
    }
}

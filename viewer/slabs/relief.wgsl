// Turns a depth map (see common.wgsl) into colour and depth, in one of three styles:
//   lit       the part
//   paint     problems, on whatever is drawn already; translucent outside the solid heights
//   selected  one problem, outlined and in front of everything

{$ include 'pygfx.std.wgsl' $}

const TAG_MASK = 31u;
const STATE_MASK = 3u;
const CUT_TAG = 4u;
const SEAM_TAG = 8u;
// A neighbour that lies more steeply than this is probably on another surface.
const STEEPEST = 4.0;
const EDGE_SHADE = 0.45;

struct VertexInput {
    @builtin(vertex_index) index: u32,
};

@vertex
fn vs_main(in: VertexInput) -> Varyings {
    var varyings: Varyings;
    let on_right = ((0x16u >> in.index) & 1u) != 0u;
    let on_top = ((0x34u >> in.index) & 1u) != 0u;
    varyings.position = vec4<f32>(select(u_material.box.xy, u_material.box.zw, vec2(on_right, on_top)), 0.0, 1.0);
    return varyings;
}

fn sample_at(place: vec2<i32>) -> u32 {
    let size = vec2<i32>(u_stdinfo.physical_size);
    let within = clamp(place, vec2(0), size - 1);
    return s_depth_map[within.y * size.x + within.x];
}

fn nearness_of(sample: u32) -> f32 {
    return bitcast<f32>(sample & ~TAG_MASK);
}

// The way to a sample in the camera's space, for each unit of depth.
fn ray_to(place: vec2<i32>) -> vec3<f32> {
    let flat = (vec2<f32>(place) + 0.5 - 0.5 * u_stdinfo.physical_size) / u_material.focal;
    return vec3(flat.x, -flat.y, -1.0);
}

fn buffer_depth(depth: f32) -> f32 {
    let projected = u_stdinfo.projection_transform * vec4(0.0, 0.0, -depth, 1.0);
    return saturate(projected.z / projected.w);
}

$$ if style == "lit"
// The slope of the surface along one axis of the picture, and how much nearer things stand beside it.
//
// Lighting each tread and riser by its own normal would make moiré of thin layers. But the difference in
// depth between two samples is the sum of all the steps between them, so it is an exact average that misses
// none. The slope is a least-squares fit to the neighbours, over a `blur` of about one layer.
fn slope_along(axis: vec2<i32>, place: vec2<i32>, nearness: f32, blur: f32, step_height: f32) -> vec2<f32> {
    let spacing = max(round(blur / 1.5), 1.0);
    var sums = vec2(0.0, 1e-30);
    var overshadowed = 0.0;
    $$ for tap in (-3, -2, -1, 1, 2, 3)
    {
        let apart = {{ tap }}.0 * spacing;
        // In samples, towards the eye. Nearness is linear across a plane, as depth is not.
        let rise = (nearness_of(sample_at(place + i32(apart) * axis)) / nearness - 1.0) * u_material.focal;
        let steepness = rise / (STEEPEST * abs(apart) + 2.0 * step_height);
        let squared = steepness * steepness;
        let weight = exp((1.0 - apart * apart) / (2.0 * blur * blur)) / (1.0 + squared * squared);
        sums += weight * apart * vec2(rise, apart);
        {$ if tap | abs == 1 $}overshadowed += smoothstep(1.0, 4.0, steepness);{$ endif $}
    }
    $$ endfor
    return vec2(sums.x / sums.y, overshadowed);
}
$$ else
// The nearest of a sample and four around it, with its column and row.
fn nearest_around(place: vec2<i32>, reach: f32) -> vec3<u32> {
    let far = max(i32(round(reach)), 1);
    var best = vec3(sample_at(place), vec2<u32>(place));
    $$ for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))
    {
        let other = place + far * vec2({{ x }}, {{ y }});
        let sample = sample_at(other);
        best = select(best, vec3(sample, vec2<u32>(max(other, vec2(0)))), sample > best.x);
    }
    $$ endfor
    return best;
}
$$ endif

@fragment
fn fs_main(varyings: Varyings) -> FragmentOutput {
    var out: FragmentOutput;
    let place = vec2<i32>(varyings.position.xy);
    let pixel = u_stdinfo.physical_size.y / u_stdinfo.logical_size.y;

    $$ if style == "lit"
    let sample = sample_at(place);
    if (sample == 0u) {
        discard;
    }
    let nearness = nearness_of(sample);
    let step_height = u_material.thickness * u_material.focal * nearness;
    let distinct = distinctness(step_height / pixel) * u_material.true_steps;
    let blur = mix(clamp(0.8 * step_height, pixel, 5.0 * pixel), 0.3, distinct);
    let across = slope_along(vec2(1, 0), place, nearness, blur, step_height * (1.0 - distinct));
    let down = slope_along(vec2(0, 1), place, nearness, blur, step_height * (1.0 - distinct));
    let tilt = vec2(-across.x, down.x);
    var light = brightness(normalize(vec3(tilt, 1.0 + dot(tilt, ray_to(place).xy))));
    light *= 1.0 - EDGE_SHADE * saturate(across.y + down.y);
    light *= 1.0 - select(0.0, SEAM_SHADE * distinct, (sample & SEAM_TAG) != 0u);
    light = select(light, 1.0, (sample & CUT_TAG) != 0u);
    out.color = vec4<f32>(u_material.colours[sample & STATE_MASK].rgb * light, 1.0);
    out.depth = buffer_depth(1.0 / nearness);

    $$ else
    // Spread a little, so that a speck shows, and so that the slivers of thin layers join into one patch.
    var found = nearest_around(place, pixel);
    $$ if style == "selected"
    var colour = u_material.colours[1].rgb;
    if (found.x == 0u) {
        found = max(nearest_around(place, 2.0 * pixel), nearest_around(place, 3.0 * pixel));
        colour = u_material.colours[0].rgb;
    }
    $$ endif
    if (found.x == 0u) {
        discard;
    }
    $$ if style == "selected"
    out.color = vec4<f32>(colour, 1.0);
    $$ else
    let depth = 1.0 / nearness_of(found.x);
    let height = (u_stdinfo.cam_transform_inv * vec4(ray_to(vec2<i32>(found.yz)) * depth, 1.0)).z;
    let on_solid = height > u_material.low && height < u_material.high;
    out.color = vec4<f32>(u_material.colours[found.x & TAG_MASK].rgb, select(u_material.on_ghost, 1.0, on_solid));
    // Paint lies in the surface that it colours, and must win against it even where it was spread.
    out.depth = buffer_depth(depth * (1.0 - 3.0 * pixel / u_material.focal) - u_material.thickness);
    $$ endif
    let spread = vec2<u32>(vec2<i32>(found.yz) - place + 32);
    out.pick = pick_pack(u32(u_wobject.global_id), 20) + pick_pack(found.x, 31) + pick_pack(spread.x, 6)
        + pick_pack(spread.y, 6);
    $$ endif
    return out;
}

// Draws a list of triangles or segments from s_corners, in one of six styles:
//   backdrop  one colour over the whole picture
//   flat      one colour
//   lit       a solid surface, coloured by the state of the layer at each height
//   contours  level segments, lit as the walls they stand for, and coloured likewise
//   caps      the rectangles that a section cuts into slabs, unlit, and coloured likewise
//   ghost     a translucent surface, densest where it turns away
// Lit, contours and ghost show only the heights from u_material.low to u_material.high.

{$ include 'pygfx.std.wgsl' $}

const CONTOUR_GAIN = 1.7;
const GHOST_FACING = 0.25;
const CAP_OVERLAP_SAMPLES = 0.05;
const CAP_LIFT = 2e-4;

struct VertexInput {
    @builtin(vertex_index) index: u32,
};

$$ if style in ("lit", "contours", "caps")
fn state_colour(height: f32) -> vec3<f32> {
    let last_band = i32(textureDimensions(t_state_bands).x) - 1;
    let band = clamp(i32(height * u_material.bands_per_mm), 0, last_band);
    let state = round(255.0 * textureLoad(t_state_bands, vec2(band, 0), 0).r);
    let flagged = select(u_material.bridged_colour.rgb, u_material.cpu_colour.rgb, state > 1.0);
    return select(u_material.colour.rgb, flagged, state > 0.0);
}
$$ endif

@vertex
fn vs_main(in: VertexInput) -> Varyings {
    $$ if style in ("lit", "ghost")
    let stored = vec4<f32>(load_s_corners(i32(in.index)), 1.0);
    let corner = vec3(dot(u_material.row_x, stored), dot(u_material.row_y, stored), dot(u_material.row_z, stored));
    $$ else
    let corner = load_s_corners(i32(in.index));
    $$ endif
    var seen = u_stdinfo.cam_transform * vec4<f32>(corner, 1.0);
    var varyings: Varyings;
    $$ if style == "caps"
    let on_top = f32((0x34u >> (in.index % 6u)) & 1u);
    varyings.up_the_slab = f32(on_top);
    // Neighbouring caps share no corners, so rounding would leave pinholes between them.
    let sample = 2.0 * abs(seen.z) / (u_stdinfo.projection_transform[1][1] * u_stdinfo.physical_size.y);
    seen += u_stdinfo.cam_transform[2] * (2.0 * on_top - 1.0) * CAP_OVERLAP_SAMPLES * sample;
    // A little towards the eye, to win against the faces that end in it.
    seen = vec4(seen.xyz * (1.0 - CAP_LIFT), 1.0);
    $$ endif
    $$ if style == "backdrop"
    varyings.position = vec4<f32>(corner, 1.0);
    $$ else
    varyings.position = vec4<f32>(u_stdinfo.projection_transform * seen);
    $$ endif
    varyings.seen = vec3<f32>(seen.xyz);
    varyings.world_pos = vec3<f32>(corner);
    $$ if style == "contours"
    let along = load_s_corners(i32(in.index ^ 1u)) - corner;
    let wall = u_stdinfo.cam_transform * vec4<f32>(along.y, -along.x, 0.0, 0.0);
    varyings.light = f32(CONTOUR_GAIN * brightness(wall.xyz / max(length(wall.xyz), 1e-20)));
    $$ endif
    return varyings;
}

@fragment
fn fs_main(varyings: Varyings) -> FragmentOutput {
    var out: FragmentOutput;
    $$ if style in ("lit", "ghost")
    let across = cross(normalize(dpdx(varyings.seen)), normalize(dpdy(varyings.seen)));
    let normal = across / max(length(across), 1e-20);
    $$ elif style == "caps"
    let samples_high = 1.0 / max(fwidth(varyings.up_the_slab), 1e-9);
    $$ endif
    {$ include 'pygfx.clipping_planes.wgsl' $}
    $$ if style in ("lit", "contours", "ghost")
    if (varyings.world_pos.z < u_material.low || varyings.world_pos.z > u_material.high) {
        discard;
    }
    $$ endif
    $$ if style == "lit"
    out.color = vec4<f32>(state_colour(varyings.world_pos.z) * brightness(normal), 1.0);
    $$ elif style == "contours"
    out.color = vec4<f32>(state_colour(varyings.world_pos.z) * varyings.light, 1.0);
    $$ elif style == "caps"
    let distinct = distinctness(samples_high * u_stdinfo.logical_size.y / u_stdinfo.physical_size.y);
    let seam = u_material.seams * distinct * saturate(2.0 - varyings.up_the_slab * samples_high);
    out.color = vec4<f32>(state_colour(varyings.world_pos.z) * (1.0 - SEAM_SHADE * seam), 1.0);
    $$ elif style == "ghost"
    let turned = 1.0 - abs(normal.z);
    out.color = vec4<f32>(u_material.colour.rgb, u_material.opacity * (GHOST_FACING + turned * turned));
    $$ else
    out.color = u_material.colour;
    $$ endif
    return out;
}

// Draws rings straight from their points, in one of three styles:
//   flip    triangles that overlap an odd number of times inside the rings, and only there
//   cover   a rectangle over all of them
//   stroke  a line along them
//
// A record is a point's x and y as floats, and then the records at which its ring starts and stops. Each set
// of rings is followed by the two corners of its box. The x of record 0 is the height of them all.

{$ include 'pygfx.std.wgsl' $}

struct VertexInput {
    @builtin(vertex_index) index: u32,
};

fn point_of(record: vec4<u32>) -> vec3<f32> {
    return vec3(bitcast<vec2<f32>>(record.xy), bitcast<f32>(load_s_records(0).x));
}

fn point_at(number: u32) -> vec3<f32> {
    return point_of(load_s_records(i32(number)));
}

fn projected(point: vec3<f32>) -> vec4<f32> {
    return u_stdinfo.projection_transform * (u_stdinfo.cam_transform * vec4(point, 1.0));
}

// For one of a rectangle's six corners: whether it is on the right, and whether on top.
fn sides_of(index: u32) -> vec2<bool> {
    return ((vec2(0x16u, 0x34u) >> vec2(index % 6u)) & vec2(1u)) != vec2(0u);
}

fn half_width() -> f32 {
    return 0.5 * u_material.width * u_stdinfo.physical_size.y / u_stdinfo.logical_size.y;
}

@vertex
fn vs_main(in: VertexInput) -> Varyings {
    var varyings: Varyings;
    $$ if style == "flip"
    // A plain fan would do, but its long triangles are slow to draw. So each round cuts off every other corner
    // that is left: 0-1-2, 2-3-4, ..., then 0-2-4, 4-6-8, ..., then 0-4-8. Point i is cut off between i − r
    // and i + r, where r is the largest power of two that divides i.
    let middle = in.index / 3u;
    let ring = load_s_records(i32(middle)).zw;
    let reach = (middle - ring.x) & (ring.x - middle);
    let corner = middle - reach + reach * (in.index % 3u);
    let point = point_at(select(ring.x, corner, corner < ring.y));
    let position = projected(point);

    $$ elif style == "cover"
    let low = point_at(in.index / 6u);
    let high = point_at(in.index / 6u + 1u);
    // A little larger, so that rounding leaves nothing uncovered.
    let point = mix(low, high, vec3(select(vec2(-0.05), vec2(1.05), sides_of(in.index)), 0.0));
    let position = projected(point);

    $$ else
    let number = in.index / 6u;
    let record = load_s_records(i32(number));
    var a = point_of(record);
    var b = point_at(select(record.z, number + 1u, number + 1u < record.w));
    var seen_a = projected(a);
    var seen_b = projected(b);
    // Clipped at the near plane, where z is 0, since a nearer point cannot be projected.
    if ((seen_a.z < 0.0) != (seen_b.z < 0.0)) {
        let crossing = mix(a, b, seen_a.z / (seen_a.z - seen_b.z));
        a = select(a, crossing, seen_a.z < 0.0);
        b = select(b, crossing, seen_b.z < 0.0);
        seen_a = projected(a);
        seen_b = projected(b);
    }
    let half_size = 0.5 * u_stdinfo.physical_size;
    let way = (seen_b.xy / seen_b.w - seen_a.xy / seen_a.w) * half_size;
    let span = length(way);
    let ahead = select(vec2(1.0, 0.0), way / span, span > 0.0);
    let sides = sides_of(in.index);
    let room = vec2(max(half_width() - 0.5, 0.0), half_width() + 0.5);
    let beyond = select(-room, room, sides);
    let point = select(a, b, sides.x);
    var position = select(seen_a, seen_b, sides.x);
    position += vec4((beyond.x * ahead + beyond.y * vec2(-ahead.y, ahead.x)) / half_size * position.w, 0.0, 0.0);
    // In samples: along the edge, across it, and its length. Times w, to undo the perspective of interpolation.
    varyings.place = vec4<f32>(vec4(beyond + vec2(select(0.0, span, sides.x), 0.0), span, 1.0) * position.w);
    $$ endif
    varyings.position = vec4<f32>(position);
    varyings.world_pos = vec3<f32>(point);
    return varyings;
}

@fragment
fn fs_main(varyings: Varyings) -> FragmentOutput {
    {$ include 'pygfx.clipping_planes.wgsl' $}
    var out: FragmentOutput;
    out.color = u_material.colour;
    $$ if style == "stroke"
    let place = varyings.place.xyz / varyings.place.w;
    let past_end = max(-place.x, place.x - place.z);
    // The round ends have no soft rim: those of many short edges would pile up into a hard, wide one.
    let in_round_end = length(vec2(past_end, place.y)) <= half_width() - 0.5;
    out.color.a = select(saturate(half_width() + 0.5 - abs(place.y)), f32(in_round_end), past_end > 0.0);
    $$ endif
    return out;
}

// The table of sides, by their edges.

#include "stages/survey/table.wgsl"

@group(0) @binding(4) var<storage, read> survey_corners: array<u32>;

fn key_of(side: u32) -> vec2i {
    let start = survey_corners[side];
    let end = survey_corners[next_side(side)];
    return vec2i(i32(min(start, end)), i32(max(start, end)));
}

fn is_collapsed(face: u32) -> bool {
    let corners = vec3u(survey_corners[3u * face], survey_corners[3u * face + 1u], survey_corners[3u * face + 2u]);
    return any(corners == corners.yzx);
}

const KEY_LIGHT = vec3<f32>(-0.42, 0.62, 0.66);
const AMBIENT = 0.10;
const KEY = 0.52;
const HEADLIGHT = 0.20;
// How much darker the line between two layers is.
const SEAM_SHADE = 0.3;

// The normal is in the camera's space, and may face either way.
fn brightness(normal: vec3<f32>) -> f32 {
    let facing = select(-normal, normal, normal.z >= 0.0);
    return AMBIENT + KEY * max(dot(facing, KEY_LIGHT), 0.0) + HEADLIGHT * facing.z;
}

// 0 for layers so thin in the picture that their steps and seams would make moiré, and 1 for thick ones.
fn distinctness(pixels_per_layer: f32) -> f32 {
    return smoothstep(2.0, 5.0, pixels_per_layer);
}

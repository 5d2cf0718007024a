#include "stages/common/records.wgsl"

struct SourceRing {
    first_point: u32,
    layer: u32,
    // What the kernel at hand needs to know of the ring: its direction, its radius or its probe line.
    value: i32,
}

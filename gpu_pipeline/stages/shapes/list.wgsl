// Reads: where each ring starts. Writes: the same, as the table that kernels on finished rings read.

#include "stages/edges/records.wgsl"

@group(0) @binding(0) var<uniform> measured_rings: Extent;
@group(0) @binding(1) var<storage, read> ring_starts: array<u32>;
@group(0) @binding(2) var<storage, read_write> source_rings: array<SourceRing>;

#for_each ring below measured_rings
fn main() {
    source_rings[ring].first_point = ring_starts[ring];
}

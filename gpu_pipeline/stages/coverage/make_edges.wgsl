// Reads: rings. Writes: their edges, then one more for each layer, and how many spans each has.

#include "stages/common/owner.wgsl"
#include "stages/coverage/records.wgsl"

@group(0) @binding(0) var<uniform> raster: Raster;
@group(0) @binding(1) var<uniform> edge_count: Extent;
@group(0) @binding(2) var<uniform> ring_count: Extent;
@group(0) @binding(3) var<storage, read> points: array<vec2i>;
@group(0) @binding(4) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(5) var<storage, read> ring_layers: array<u32>;
@group(0) @binding(6) var<storage, read_write> edges: array<Edge>;
@group(0) @binding(7) var<storage, read_write> span_offsets: array<u32>;

#for_each index below edge_count
fn main() {
    let rings = length_of(ring_count);
    if index >= owner_offsets[rings] {
        edges[index] = Edge(vec2i(), vec2i(), 0, index - owner_offsets[rings]);
        span_offsets[index] = 2u;
        return;
    }
    let ring = owner_of(index, rings);
    let start = points[index];
    let end = points[select(index + 1u, owner_offsets[ring], index + 1u == owner_offsets[ring + 1u])];
    let falls = end.y > start.y;
    let begins = falls == (raster.begins_downward != 0u);
    let along = select(start - end, end - start, falls);
    let edge = Edge(select(end, start, falls), along, select(-1, 1, begins), ring_layers[ring]);
    let rows = rows_of(edge, raster);
    edges[index] = edge;
    span_offsets[index] = u32(rows.y - rows.x);
}

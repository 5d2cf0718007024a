// Reads: the edges, or the nodes of the level below. Writes: the nodes of one level.

#include "stages/search/records.wgsl"

@group(0) @binding(0) var<uniform> search: Search;
@group(0) @binding(1) var<uniform> level: Level;
@group(0) @binding(2) var<uniform> source_count: Extent;
@group(0) @binding(3) var<uniform> node_count: Extent;
@group(0) @binding(4) var<storage, read> ring_edges: array<RingEdge>;
@group(0) @binding(5) var<storage, read_write> boxes: array<Box>;

#for_each node below node_count
fn main() {
    let children = divide_up(length_of(source_count), 1u << (FAN_BITS * (level.number - 1u)));
    if node >= divide_up(children, 1u << FAN_BITS) {
        return;
    }
    var whole = Box(vec2i(LARGEST), vec2i(-LARGEST));
    for (var child = node << FAN_BITS; child < min((node + 1u) << FAN_BITS, children); child++) {
        var part: Box;
        if level.number == 1u {
            part = box_of(ring_edges[child].start, ring_edges[child].end);
        } else {
            part = boxes[node_row(search.nodes, level.number - 1u, child)];
        }
        whole = Box(min(whole.low, part.low), max(whole.high, part.high));
    }
    boxes[node_row(search.nodes, level.number, node)] = whole;
}

// Reads: events. Writes: stops and changes, in order along each segment.
// Events at one point may come in any order: the stretches between them have no length.

#include "stages/common/status.wgsl"

@group(0) @binding(0) var<uniform> event_count: Extent;
@group(0) @binding(1) var<storage, read> events: array<Event>;
@group(0) @binding(2) var<storage, read> event_offsets: array<u32>;
@group(0) @binding(3) var<storage, read> segments: array<Segment>;
@group(0) @binding(4) var<storage, read_write> stops: array<Stop>;
@group(0) @binding(5) var<storage, read_write> changes: array<Cover>;
@group(0) @binding(6) var<storage, read_write> layers: array<Layer>;

#for_each index below event_count
fn main() {
    let event = events[index];
    var slot = index;
    if !has_failed(segments[event.stop.segment].layer) && !is_corrupt() {
        let first = event_offsets[event.entry];
        let stop = first + min(event_offsets[event.entry + 1u] - first, MOST_TURNS);
        slot = first;
        var other = first;
        for (; other < stop; other++) {
            let order = compare(events[other].along, event.along);
            slot += u32(order < 0 || (order == 0 && other < index));
        }
        require_consistent(other == stop);
    }
    stops[slot] = event.stop;
    changes[slot] = event.change;
}

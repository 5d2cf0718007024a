// Reads: entries, the members of their cells and the scanned event counts. Writes: events, in no order yet.

#include "stages/events/meet.wgsl"
#include "stages/common/status.wgsl"

@group(0) @binding(0) var<uniform> entry_count: Extent;
@group(0) @binding(1) var<storage, read> entries: array<Entry>;
@group(0) @binding(2) var<storage, read> rows: array<Row>;
@group(0) @binding(3) var<storage, read> cells: array<Cell>;
@group(0) @binding(4) var<storage, read> members: array<u32>;
@group(0) @binding(5) var<storage, read> segments: array<Segment>;
@group(0) @binding(6) var<storage, read> event_offsets: array<u32>;
@group(0) @binding(7) var<storage, read_write> events: array<Event>;
@group(0) @binding(8) var<storage, read_write> layers: array<Layer>;

var<private> entry_number: u32;
var<private> next_slot: u32;

fn found(along: Fraction, stop: Stop, change: Cover) {
    if next_slot < event_offsets[entry_number + 1u] {
        events[next_slot] = Event(along, stop, change, entry_number);
    }
    next_slot++;
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) thread: vec3u) {
    entry_number = item_index(thread);
    if entry_number >= length_of(entry_count) {
        return;
    }
    next_slot = event_offsets[entry_number];
    let stop_slot = event_offsets[entry_number + 1u];
    if next_slot == stop_slot {
        return;
    }
    let entry = entries[entry_number];
    let visit = visit_of(entry);
    let first = cells[entry.cell].members;
    let size = min(cells[entry.cell + 1u].members - first, MOST_TURNS);
    for (var member = 0u; member < size; member++) {
        let number = members[first + member];
        meet(visit, number, segments[number]);
    }
    require_consistent(next_slot == stop_slot);
}

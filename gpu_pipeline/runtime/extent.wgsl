// How many items an array holds, with the dispatch sizes that cover them.

const WORKGROUP = 256u;
// Items that one workgroup of a scan takes.
const TILE = 2048u;
// Dispatches wider than this go two-dimensional.
const GROUPS_PER_ROW = 65535u;

struct Extent {
    groups_x: u32,
    groups_y: u32,
    groups_z: u32,
    tiles_x: u32,
    tiles_y: u32,
    tiles_z: u32,
    count: u32,
    // The count once more. If the two differ, something has overwritten one.
    echo: u32,
    // A count is set again in every round. These are its first value and its greatest, even if that did not fit.
    first: u32,
    peak: u32,
    times_set: u32,
    // Not zero if an earlier value was found overwritten.
    spoilt: u32,
    // Padded to the strictest alignment that a uniform binding may have.
    @size(208) capacity: u32,
}

fn length_of(extent: Extent) -> u32 {
    return min(extent.count, extent.capacity);
}

fn group_index(group: vec3u) -> u32 {
    return group.y * GROUPS_PER_ROW + group.x;
}

fn item_index(thread: vec3u) -> u32 {
    return thread.y * GROUPS_PER_ROW * WORKGROUP + thread.x;
}

fn divide_up(count: u32, size: u32) -> u32 {
    return count / size + u32(count % size != 0u);
}

// A sum that stops at the largest u32, so that a total too large is never mistaken for a small one.
fn add_saturating(a: u32, b: u32) -> u32 {
    return a + min(b, ~a);
}

// Sets counts in `extents`, from one thread. The kernel's plan must name them in `publishes`.

#include "runtime/extent.wgsl"

fn dispatch_sizes(count: u32) -> vec4u {
    // Even a scan of nothing has a total to write, so there is always a tile.
    let groups = divide_up(count, WORKGROUP);
    let tiles = max(1u, divide_up(count, TILE));
    let rows = vec2u(divide_up(groups, GROUPS_PER_ROW), divide_up(tiles, GROUPS_PER_ROW));
    return vec4u(min(groups, GROUPS_PER_ROW), rows.x, min(tiles, GROUPS_PER_ROW), rows.y);
}

fn set_count(slot: u32, count: u32) {
    // The host sees only a count's last value, so each earlier one is checked here before it is replaced.
    let old = extents[slot];
    let old_sizes = vec4u(old.groups_x, old.groups_y, old.tiles_x, old.tiles_y);
    if old.count != old.echo || any(old_sizes != dispatch_sizes(old.count)) {
        extents[slot].spoilt = 1u;
    }
    let sizes = dispatch_sizes(count);
    extents[slot].groups_x = sizes.x;
    extents[slot].groups_y = sizes.y;
    extents[slot].tiles_x = sizes.z;
    extents[slot].tiles_y = sizes.w;
    extents[slot].count = count;
    extents[slot].echo = count;
}

// A count past its capacity empties every count, so the rest of the recording does nothing.
fn publish(slot: u32, count: u32) {
    if extents[slot].times_set == 0u {
        extents[slot].first = count;
    }
    extents[slot].times_set++;
    extents[slot].peak = max(count, extents[slot].peak);
    if count <= extents[slot].capacity {
        set_count(slot, count);
        return;
    }
    for (var other = 0u; other < arrayLength(&extents); other++) {
        set_count(other, 0u);
    }
}

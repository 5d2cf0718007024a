// Reads: the depths. Writes: 1 for each node at which a cell to keep begins, and each level's tally.

#include "stages/depths/cells.wgsl"

@group(0) @binding(0) var<uniform> slab: Slab;
@group(0) @binding(1) var<uniform> node_count: Extent;
@group(0) @binding(2) var<storage, read> depths: array<i32>;
@group(0) @binding(3) var<storage, read_write> cell_offsets: array<u32>;
@group(0) @binding(4) var<storage, read_write> tallies: array<Tally>;

// A row runs on into the next, where both are outside.
fn audit(node: i32, level: i32) {
    let ahead = node + vec3i(1, slab.columns, slab.rows * slab.columns);
    let others = select(vec3i(node), ahead, ahead < vec3i(i32(length_of(node_count))));
    let beside = vec3i(depths[others.x], depths[others.y], depths[others.z]);
    if any(vec3u(beside - depths[node] + slab.steepest) > vec3u(2u * u32(slab.steepest))) {
        atomicAdd(&tallies[level].too_steep, 1u);
    }
    // A run of nodes inside is as long as its stop less its start.
    let ending = i32(depths[node] != -slab.wall) - i32(beside.x != -slab.wall);
    if ending != 0 {
        atomicAdd(&tallies[level].inside, ending * node);
    }
}

#for_each index below node_count
fn main() {
    let node = i32(index);
    let level = node / (slab.rows * slab.columns);
    audit(node, level);
    cell_offsets[index] = 0u;
    // The first level and the last two are there for their neighbours' sake.
    if level == 0 || level >= slab.levels - 2 || depths[node] < -3 * slab.steepest {
        return;
    }
    let cube = cell_at(node);
    let is_mixed = any(max(cube.lower, cube.upper) > vec4i()) && any(min(cube.lower, cube.upper) <= vec4i());
    if is_mixed || (cube.lower.x < slab.core && cube.lower.y >= slab.core) {
        cell_offsets[index] = 1u;
        let words = packed(cube);
        let sum = words.lower.x + words.lower.y + words.upper.x + words.upper.y;
        atomicAdd(&tallies[level].checksum, u32(sum + slab.first_node + node));
    }
}

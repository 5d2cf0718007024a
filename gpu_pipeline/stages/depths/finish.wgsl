// Reads: each node's nearness to the rings, and which nodes lie inside each layer.
// Writes: the depths.
//
// The nearest point of a floor or a roof lies on a ring, or else straight below or above the node.

#include "stages/depths/records.wgsl"

@group(0) @binding(0) var<uniform> slab: Slab;
@group(0) @binding(1) var<uniform> node_count: Extent;
@group(0) @binding(2) var<storage, read> slab_layers: array<SlabLayer>;
// The layer in which each level lies.
@group(0) @binding(3) var<storage, read> level_layers: array<i32>;
@group(0) @binding(4) var<storage, read> solid: array<u32>;
@group(0) @binding(5) var<storage, read> nearness: array<u32>;
@group(0) @binding(6) var<storage, read_write> depths: array<i32>;

fn is_inside(layer: i32, row: i32, column: i32) -> bool {
    if layer < 0 || layer >= slab.layers {
        return false;
    }
    return ((solid[word_of(slab, layer, row, column)] >> u32(column & 31)) & 1u) != 0u;
}

// The square root, rounded down. A float guesses it, and integers correct the guess.
fn root_of(square: i32) -> i32 {
    let guess = i32(sqrt(f32(square)));
    return guess - i32(guess * guess > square) + i32((guess + 1) * (guess + 1) <= square);
}

fn distance_of(node: i32) -> i32 {
    let level = node / (slab.rows * slab.columns);
    let row = node / slab.columns % slab.rows;
    let column = node % slab.columns;
    if !is_inside(level_layers[level], row, column) {
        return 0;
    }
    let z = level * PER_PITCH;
    var least = root_of(slab.reach * slab.reach - i32(nearness[node]));
    for (var layer = level_layers[level] + 1; slab_layers[layer].face - z < least; layer++) {
        if !is_inside(layer, row, column) {
            least = slab_layers[layer].face - z;
            break;
        }
    }
    for (var layer = level_layers[level]; z - slab_layers[layer].face < least; layer--) {
        if !is_inside(layer - 1, row, column) {
            least = z - slab_layers[layer].face;
            break;
        }
    }
    return least;
}

#for_each node below node_count
fn main() {
    depths[node] = distance_of(i32(node)) - slab.wall;
}

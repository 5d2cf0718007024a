// Writes: the zero value to every item.

#include "runtime/extent.wgsl"

@group(0) @binding(0) var<uniform> item_count: Extent;
@group(0) @binding(1) var<storage, read_write> items: array<Item>;

#for_each index below item_count
fn main() {
    items[index] = Item();
}

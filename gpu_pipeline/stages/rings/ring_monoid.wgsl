// Rings and their points.

#include "stages/common/records.wgsl"

alias Item = RingSize;

fn combine(a: Item, b: Item) -> Item {
    return RingSize(add_saturating(a.rings, b.rings), add_saturating(a.points, b.points));
}

fn weight(item: Item) -> u32 {
    return item.points;
}

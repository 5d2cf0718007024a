// Changes of cover.

#include "stages/common/records.wgsl"

alias Item = Cover;

fn combine(a: Item, b: Item) -> Item {
    return Cover(a.left + b.left, a.stacked + b.stacked, a.older + b.older, a.crossings + b.crossings);
}

fn weight(item: Item) -> u32 {
    return item.crossings;
}

// Plain counts.

alias Item = u32;

fn combine(a: Item, b: Item) -> Item {
    return add_saturating(a, b);
}

fn weight(item: Item) -> u32 {
    return item;
}

// Signed areas. Every layer's add up to nothing, so one running sum serves all rows and layers.

alias Item = i32;

fn combine(a: Item, b: Item) -> Item {
    return a + b;
}

fn weight(item: Item) -> u32 {
    return u32(item != 0);
}

// Unmatched brackets, which do not commute, beside a signed sum.

struct Item {
    closes: u32,
    opens: u32,
    sum: i32,
}

fn combine(a: Item, b: Item) -> Item {
    let matched = min(a.opens, b.closes);
    return Item(a.closes + b.closes - matched, a.opens + b.opens - matched, a.sum + b.sum);
}

fn weight(item: Item) -> u32 {
    return item.opens;
}

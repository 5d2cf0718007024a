// Members and winding steps of cells.

#include "stages/common/records.wgsl"

alias Item = Cell;

fn combine(a: Item, b: Item) -> Item {
    return Cell(add_saturating(a.members, b.members), a.winding + b.winding);
}

fn weight(item: Item) -> u32 {
    return item.members;
}

// The square in which a layer meets a cell. `owner_offsets` numbers the squares through all sections.

#include "stages/contours/records.wgsl"

@group(0) @binding(0) var<uniform> square_count: Extent;
@group(0) @binding(1) var<uniform> section_count: Extent;
@group(0) @binding(2) var<storage, read> sections: array<Section>;
@group(0) @binding(3) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(4) var<storage, read> cell_depths: array<CellDepths>;

#include "stages/common/owner.wgsl"

struct Square {
    section: u32,
    cell: u32,
    depths: vec4i,
    // A bit for each corner in the cavity, and for each side that leaves it.
    within: u32,
    leaving: u32,
}

fn square_at(index: u32) -> Square {
    let section = owner_of(index, length_of(section_count));
    let cell = sections[section].first_cell + index - owner_offsets[section];
    let lower = unpacked(cell_depths[cell].lower);
    let depths = lower * SHARES + (unpacked(cell_depths[cell].upper) - lower) * sections[section].share;
    let within = dot(vec4u(depths > vec4i()), vec4u(1u, 2u, 4u, 8u));
    return Square(section, cell, depths, within, within & ~((within >> 1u) | (within << 3u)));
}

// Reads: measures. Writes: whether each layer is closed, whether this round unites it,
// its grid, and its number of rows.

#include "stages/closure/blank.wgsl"
#include "stages/common/status.wgsl"

const LONGEST = 1u << 30u;

@group(0) @binding(0) var<uniform> round_number: Extent;
@group(0) @binding(1) var<uniform> layer_count: Extent;
@group(0) @binding(2) var<storage, read_write> measures: array<Measures>;
@group(0) @binding(3) var<storage, read_write> layers: array<Layer>;
@group(0) @binding(4) var<storage, read_write> grids: array<LayerGrid>;
@group(0) @binding(5) var<storage, read_write> row_offsets: array<u32>;

// Cells 1.5 to 3 times the mean segment keep the entries within a small multiple of the segments.
fn shift_for(sum: Wide, segments: u32) -> u32 {
    let mean = times(LONGEST, Fraction(sum, multiply_unsigned(segments, LONGEST))).floor;
    return min(bit_length(mean + mean / 2u), 30u);
}

#for_each layer below layer_count
fn main() {
    let is_first = round_number.count == 0u;
    let was_rounded = atomicExchange(&layers[layer].rounded, 0u) != 0u;
    layers[layer].united = u32(is_first || was_rounded);
    atomicStore(&layers[layer].work, 0u);
    atomicStore(&layers[layer].cell_claim, 0u);

    let own = &measures[layer];
    let segments = atomicLoad(&(*own).segments);
    let low = vec2i(atomicLoad(&(*own).min_x), atomicLoad(&(*own).min_y));
    let size = vec2u(vec2i(atomicLoad(&(*own).max_x), atomicLoad(&(*own).max_y)) - low);
    if (atomicLoad(&(*own).first_balance) | atomicLoad(&(*own).second_balance)) != 0u {
        fail(layer, select(UNCLOSED, OPEN, is_first));
    }

    // A round that is skipped keeps the number of the one before, but has no segments.
    if is_first && segments != 0u {
        layers[layer].segments = segments;
    }

    var grid = LayerGrid();
    if segments != 0u && layers[layer].united != 0u && !has_failed(layer) {
        let run = Wide(atomicLoad(&(*own).run_low), atomicLoad(&(*own).run_high));
        let rise = Wide(atomicLoad(&(*own).rise_low), atomicLoad(&(*own).rise_high));
        layers[layer].rounds = round_number.count + 1u;
        grid.origin = low;
        grid.width = size.x;
        grid.least_column_shift = shift_for(run, segments);
        grid.row_shift = max(shift_for(rise, segments), bit_length(size.y / (MOST_ROWS_PER_SEGMENT * segments)));
        grid.rows = (size.y >> grid.row_shift) + 1u;
    }
    grids[layer] = grid;
    row_offsets[layer] = grid.rows;
    blank_measures(layer);
}

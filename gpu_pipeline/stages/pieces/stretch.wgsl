// A stretch begins at a segment's start or at a stop, and runs to the next stop or the segment's end.

#include "stages/common/status.wgsl"

@group(0) @binding(0) var<uniform> batch: Batch;
@group(0) @binding(1) var<uniform> stretch_count: Extent;
@group(0) @binding(2) var<uniform> segment_count: Extent;
@group(0) @binding(3) var<uniform> round_number: Extent;
@group(0) @binding(4) var<storage, read> segments: array<Segment>;
@group(0) @binding(5) var<storage, read> stretch_offsets: array<u32>;
@group(0) @binding(6) var<storage, read> covers: array<Cover>;
@group(0) @binding(7) var<storage, read> stops: array<Stop>;
@group(0) @binding(8) var<storage, read> changes: array<Cover>;
@group(0) @binding(9) var<storage, read_write> layers: array<Layer>;

struct Stretch {
    // The stretch's number: by segment, and then along the segment.
    slot: u32,
    kept: bool,
    rounded: bool,
    // Which end of the piece was rounded, if only one was.
    rounded_at_end: bool,
    // Whether the winding number is negative beside it, or zero on both sides.
    misdirected: bool,
    // The stretch, turned so that the material is on its left.
    piece: Segment,
}

fn is_filled(winding: i32) -> bool {
    switch select(POSITIVE, batch.fill_rule, round_number.count == 0u) {
        case NONZERO: { return winding != 0; }
        case EVENODD: { return (winding & 1) != 0; }
        case POSITIVE: { return winding > 0; }
        case NEGATIVE: { return winding < 0; }
        default: { return winding > 1; }
    }
}

// An index below the number of segments is the stretch at that segment's start. The rest begin at stops.
fn stretch_at(index: u32) -> Stretch {
    let at_stop = index >= length_of(segment_count);
    var begin = Stop(vec2i(), index, 0u);
    if at_stop {
        begin = stops[index - length_of(segment_count)];
    }
    let number = begin.segment;
    let segment = segments[number];
    let first_stop = stretch_offsets[number] - number;
    let next_stop = select(first_stop, index - length_of(segment_count) + 1u, at_stop);
    let slot = number + next_stop;
    if has_failed(segment.layer) || layers[segment.layer].united == 0u {
        return Stretch(slot, !has_failed(segment.layer), false, false, false, segment);
    }

    var cover = covers[number];
    if at_stop {
        cover.left += changes[next_stop].left - changes[first_stop].left;
        cover.stacked += changes[next_stop].stacked - changes[first_stop].stacked;
        cover.older += changes[next_stop].older - changes[first_stop].older;
    } else {
        begin.point = segment.start;
    }
    var end = Stop(segment.end, number, 0u);
    if slot + 1u < stretch_offsets[number + 1u] {
        end = stops[next_stop];
    }

    let forward = is_filled(cover.left);
    let is_boundary = forward != is_filled(cover.left - cover.stacked) && cover.older == 0;
    let piece = Segment(select(end.point, begin.point, forward), select(begin.point, end.point, forward), segment.layer);
    let misdirected = min(cover.left, cover.left - cover.stacked) < 0 || (cover.left | cover.stacked) == 0;
    let rounded = (begin.rounded | end.rounded) != 0u;
    let at_end = select(begin.rounded, end.rounded, forward) != 0u;
    return Stretch(slot, is_boundary && has_length(piece), rounded, at_end, misdirected, piece);
}

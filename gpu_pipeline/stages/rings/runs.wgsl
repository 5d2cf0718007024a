// What the kernels that make rings share.

#include "stages/common/records.wgsl"

// One piece in every this many begins a run. Only runs take part in pointer jumping.
const PIECES_PER_RUN = 16u;
// Each round of jumping makes a run this many times longer.
const HOPS = 8u;

// How the boundary arrives at a piece. Only turns become points of a ring.
const UNREACHED = 0u;
const STRAIGHT = 1u;
const TURNING = 2u;

// Scrambled, so that no regular pattern of pieces can avoid all beginnings.
fn run_beginning(run: u32) -> u32 {
    return run * PIECES_PER_RUN + scramble(run) % PIECES_PER_RUN;
}

fn size_led_by(piece: u32, place: RingPlace) -> RingSize {
    let leads = u32(place.leader == piece);
    return RingSize(leads, leads * u32(place.position));
}

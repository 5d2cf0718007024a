// Reads: runs, before and after jumping. Writes: each turning piece's ring and position, and each ring's size.

#include "stages/common/claims.wgsl"
#include "stages/rings/runs.wgsl"

@group(0) @binding(0) var<uniform> piece_count: Extent;
@group(0) @binding(1) var<storage, read> pieces: array<Segment>;
@group(0) @binding(2) var<storage, read> successors: array<u32>;
@group(0) @binding(3) var<storage, read> arrivals: array<u32>;
@group(0) @binding(4) var<storage, read> runs: array<Run>;
@group(0) @binding(5) var<storage, read> laps: array<Run>;
// Each piece's place in its run, to be replaced by its RingPlace.
@group(0) @binding(6) var<storage, read_write> places: array<RingPlace>;
@group(0) @binding(7) var<storage, read_write> ring_sizes: array<RingSize>;
@group(0) @binding(8) var<storage, read_write> layers: array<Layer>;

fn place_by_run(piece: u32, own: RunPlace) -> RingPlace {
    let lap = laps[own.run];
    if piece == lap.leader {
        let run = runs[own.run];
        return RingPlace(piece, i32(run.length - own.distance + laps[run.next].leader_distance));
    }
    return RingPlace(lap.leader, i32(own.distance) - i32(lap.leader_distance));
}

// Places a piece of a ring on which no run begins. Such a ring is nearly always short.
fn place_by_walking(piece: u32) -> RingPlace {
    var place = RingPlace(piece, 0);
    var length = 1;
    var other = successors[piece];
    for (var turns = 0u; other != piece && turns < MOST_TURNS; turns++) {
        if arrivals[other] == TURNING {
            if other < place.leader {
                place = RingPlace(other, -length);
            }
            length++;
        }
        other = successors[other];
    }
    if other != piece {
        fail(pieces[piece].layer, LONG_RING);
        blame_piece(pieces[piece].layer, AT_FAULT, piece, false);
        return RingPlace(NONE, 0);
    }
    return RingPlace(place.leader, select(place.position, length, place.leader == piece));
}

#for_each index below piece_count
fn main() {
    let own = RunPlace(places[index].leader, u32(places[index].position));
    var place = RingPlace(NONE, 0);
    if arrivals[index] == TURNING && !has_failed_except(pieces[index].layer, LONG_RING) {
        if own.run == NONE {
            place = place_by_walking(index);
        } else {
            place = place_by_run(index, own);
        }
    }
    places[index] = place;
    ring_sizes[index] = size_led_by(index, place);
}

// Reads: successors and arrivals. Writes: runs, and the place in its run of each piece on one.

#include "stages/common/claims.wgsl"
#include "stages/rings/runs.wgsl"

@group(0) @binding(0) var<uniform> run_count: Extent;
@group(0) @binding(1) var<uniform> piece_count: Extent;
@group(0) @binding(2) var<storage, read> pieces: array<Segment>;
@group(0) @binding(3) var<storage, read> successors: array<u32>;
@group(0) @binding(4) var<storage, read> arrivals: array<u32>;
@group(0) @binding(5) var<storage, read_write> runs: array<Run>;
@group(0) @binding(6) var<storage, read_write> run_places: array<RunPlace>;
@group(0) @binding(7) var<storage, read_write> layers: array<Layer>;

#for_each index below run_count
fn main() {
    var run = Run(index, 0u, NONE, 0u);
    var piece = run_beginning(index);
    if piece < length_of(piece_count) && !has_failed_except(pieces[piece].layer, LONG_RUN) {
        var arrived = false;
        for (var turns = 0u; !arrived && turns < MOST_TURNS; turns++) {
            run_places[piece] = RunPlace(index, run.length);
            if arrivals[piece] == TURNING {
                run.leader_distance = select(run.leader_distance, run.length, piece < run.leader);
                run.leader = min(run.leader, piece);
                run.length++;
            }
            piece = successors[piece];
            run.next = piece / PIECES_PER_RUN;
            arrived = piece == run_beginning(run.next);
        }
        if !arrived {
            let first = run_beginning(index);
            fail(pieces[first].layer, LONG_RUN);
            blame_piece(pieces[first].layer, AT_FAULT, piece, false);
        }
    }
    runs[index] = run;
}

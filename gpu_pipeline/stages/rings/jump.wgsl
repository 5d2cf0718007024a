// Reads: runs. Writes: each joined with those that follow it. Once a run has gone all the way
// round, its leader is the ring's lowest-numbered turning piece, and further jumps change nothing.

#include "stages/rings/runs.wgsl"

@group(0) @binding(0) var<uniform> run_count: Extent;
@group(0) @binding(1) var<storage, read> shorter: array<Run>;
@group(0) @binding(2) var<storage, read_write> longer: array<Run>;

#for_each index below run_count
fn main() {
    var run = shorter[index];
    for (var hop = 1u; hop < HOPS; hop++) {
        let following = shorter[run.next];
        if following.leader < run.leader {
            run.leader = following.leader;
            run.leader_distance = run.length + following.leader_distance;
        }
        run.length += following.length;
        run.next = following.next;
    }
    longer[index] = run;
}

// A union-find forest of faces, which needs no lock.
//
// A face holds the rank of its parent, or zero. Parents rank higher, and are only ever replaced by higher
// ones. Ranks are the faces' numbers with the bits reversed: by the numbers themselves, a strip of faces
// would become one long path.

#include "stages/survey/records.wgsl"

@group(0) @binding(0) var<uniform> survey_step: Step;
@group(0) @binding(1) var<uniform> step_count: Extent;
@group(0) @binding(2) var<storage, read_write> face_parents: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> survey_status: array<atomic<u32>>;

// All the loops of one thread draw on the same MOST_TURNS.
var<private> turns: u32 = 0u;

fn may_go_on() -> bool {
    turns++;
    if turns > MOST_TURNS {
        atomicOr(&survey_status[0], GAVE_UP);
    }
    return turns <= MOST_TURNS;
}

// Turns a face into its rank, and a rank into its face.
fn ranked(number: u32) -> u32 {
    return ~reverseBits(number);
}

// Takes a rank and gives one. It shortens the path on its way.
fn root_of(rank: u32) -> u32 {
    var child = 0u;
    var own = rank;
    while may_go_on() {
        let parent = atomicLoad(&face_parents[ranked(own)]);
        if parent == 0u {
            break;
        }
        if child != 0u {
            atomicMax(&face_parents[ranked(child)], parent);
        }
        child = own;
        own = parent;
    }
    return own;
}

fn join(face: u32, other_face: u32) {
    var pair = vec2u(ranked(face), ranked(other_face));
    while may_go_on() {
        pair = vec2u(root_of(pair.x), root_of(pair.y));
        if pair.x == pair.y {
            break;
        }
        let higher = max(pair.x, pair.y);
        // If another thread has just given the lower root a parent, the two parents remain to be joined.
        pair = vec2u(atomicMax(&face_parents[ranked(min(pair.x, pair.y))], higher), higher);
        if pair.x == 0u {
            break;
        }
    }
}

// Lists pairs in no particular order. All are counted, whether or not they fit.

#include "stages/search/walk.wgsl"

@group(0) @binding(6) var<storage, read> owner_offsets: array<u32>;
@group(0) @binding(7) var<storage, read_write> pairs: array<Pair>;

fn list(pair: Pair) {
    let row = atomicAdd(&tallies[LISTED], 1u);
    if row < search.most_pairs {
        pairs[row] = pair;
    }
}

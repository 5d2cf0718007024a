// Reads: pieces. Writes: hash chains of the pieces by their start, and blank arrivals and run places.
// Links hold a piece's number plus one, so that zero ends a chain.

#include "stages/rings/buckets.wgsl"

@group(0) @binding(0) var<uniform> piece_count: Extent;
@group(0) @binding(1) var<storage, read> pieces: array<Segment>;
@group(0) @binding(2) var<storage, read_write> buckets: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> chains: array<u32>;
@group(0) @binding(4) var<storage, read_write> arrivals: array<u32>;
@group(0) @binding(5) var<storage, read_write> run_places: array<RunPlace>;
@group(0) @binding(6) var<storage, read_write> layers: array<Layer>;

#for_each index below piece_count
fn main() {
    let piece = pieces[index];
    chains[index] = atomicExchange(&buckets[bucket_of(piece.start, piece.layer)], index + 1u);
    arrivals[index] = UNREACHED;
    run_places[index] = RunPlace(NONE, 0u);
}

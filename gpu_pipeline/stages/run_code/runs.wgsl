// The `runs`, and the full pieces into which Anycubic's code splits a long one.

#include "stages/run_code/records.wgsl"

@group(0) @binding(0) var<uniform> raster: Raster;
@group(0) @binding(1) var<uniform> code: Code;
@group(0) @binding(2) var<storage, read> runs: array<Run>;

// What comes before a run's last piece. The other codes have none.
struct FullPieces {
    // Their first four bytes, the lowest first. The rest repeat these.
    pattern: u32,
    bytes: u32,
    pixels: u32,
}

fn length_of_run(index: u32) -> u32 {
    let start = runs[index].start;
    return select(runs[index + 1u].start - start, 0u, start == raster.size);
}

fn is_black_or_white(grey: u32) -> bool {
    return grey == 0u || grey == 255u;
}

fn full_pieces_of(grey: u32, length: u32) -> FullPieces {
    if code.kind != ANYCUBIC || length == 0u {
        return FullPieces();
    }
    if is_black_or_white(grey) {
        let count = (length - 1u) / 4095u;
        return FullPieces((grey | 0xFF0Fu) * 0x10001u, 2u * count, 4095u * count);
    }
    let count = (length - 1u) / 15u;
    return FullPieces((grey | 15u) * 0x1010101u, count, 15u * count);
}

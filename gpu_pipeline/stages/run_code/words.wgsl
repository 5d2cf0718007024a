// The bits of one of the `runs`, in the `code`.

#include "stages/run_code/runs.wgsl"

@group(0) @binding(3) var<uniform> run_count: Extent;
// Bits and their count, from model/deflate.py.
@group(0) @binding(4) var<storage, read> deflate_words: array<vec2i>;

const END = 256u;
const FIRST_MATCH = 257u;
const SHORTEST_MATCH = 3u;
const LONGEST_MATCH = 258u;
const BITS_PER_LONGEST_MATCH = 2u;
const ADLER_MODULUS = 65521u;

struct Word {
    // The lowest bit comes first.
    bits: vec2u,
    // The number of bits. Those past the 64th are zero.
    size: u32,
    // The run's share in the checksum.
    check: u32,
}

// It follows the run's full pieces.
fn word_of(index: u32) -> Word {
    let run = runs[index];
    let length = length_of_run(index);
    if length == 0u {
        let end = vec2u(deflate_words[END]) * u32(code.kind == ZLIB);
        return Word(vec2u(end.x, 0u), end.y, 0u);
    }
    if code.kind == ELEGOO {
        return elegoo_word(run.grey, length);
    }
    if code.kind == ZLIB {
        return deflated_word(run, length);
    }
    if code.kind == ANYCUBIC {
        return anycubic_word(run.grey, length - full_pieces_of(run.grey, length).pixels);
    }
    if code.kind == CHITUBOX {
        return chitubox_word(run.grey, length);
    }
    return Word(vec2u(length, run.grey), 64u, 0u);
}

fn anycubic_word(grey: u32, length: u32) -> Word {
    if is_black_or_white(grey) {
        return Word(vec2u((grey & 0xF0u) | (length >> 8u) | ((length & 255u) << 8u), 0u), 16u, 0u);
    }
    return Word(vec2u((grey & 0xF0u) | length, 0u), 8u, 0u);
}

fn chitubox_word(grey: u32, length: u32) -> Word {
    if length == 1u {
        return Word(vec2u(grey >> 1u, 0u), 8u, 0u);
    }
    let more = u32(length >= (1u << 7u)) + u32(length >= (1u << 14u)) + u32(length >= (1u << 21u));
    let bytes = (vec4u(length) >> vec4u(24u, 16u, 8u, 0u)) & vec4u(255u);
    let high_first = (bytes.x | (bytes.y << 8u) | (bytes.z << 16u) | (bytes.w << 24u)) >> (24u - 8u * more);
    // The length begins with a set bit for each further byte.
    let marked = high_first | ((0xFF00u >> more) & 255u);
    return Word(vec2u(128u | (grey >> 1u) | (marked << 8u), marked >> 24u), 16u + 8u * more, 0u);
}

fn elegoo_word(grey: u32, length: u32) -> Word {
    let kind = select(u32(grey != 0u), 3u, grey == 255u);
    let more = u32(length >= (1u << 4u)) + u32(length >= (1u << 12u)) + u32(length >= (1u << 20u));
    let first = (kind << 6u) | (more << 4u) | (length & 15u);
    let value = select(0u, grey, kind == 1u);
    let rest = (vec3u(length) >> vec3u(20u, 12u, 4u)) & vec3u(255u);
    let high_first = (rest.x | (rest.y << 8u) | (rest.z << 16u)) >> (24u - 8u * more);
    let head_size = select(8u, 16u, kind == 1u);
    let bits = vec2u(first | (value << 8u) | (high_first << head_size), high_first >> (32u - head_size));
    return Word(bits, head_size + 8u * more, first + value + rest.x + rest.y + rest.z);
}

fn deflated_word(run: Run, length: u32) -> Word {
    let literal = vec2u(deflate_words[run.grey]);
    let rest = (length - 1u) % LONGEST_MATCH;
    var after = vec2u(deflate_words[FIRST_MATCH + rest]);
    if rest < SHORTEST_MATCH {
        after = vec2u((literal.x * u32(rest > 0u)) | ((literal.x * u32(rest > 1u)) << literal.y), literal.y * rest);
    }
    let size = literal.y + after.y + BITS_PER_LONGEST_MATCH * ((length - 1u) / LONGEST_MATCH);
    // Adler's second sum weighs byte i of N by N − i, and each product here must fit 32 bits.
    // The run's weights fall by one from `first` on. Of their count and the sum of the two ends, one is even.
    let first = raster.size - run.start;
    let ends = 2u * first - length + 1u;
    let factors = select(vec2u(length, ends / 2u), vec2u(length / 2u, ends), length % 2u == 0u) % ADLER_MODULUS;
    let weight = factors.x * factors.y % ADLER_MODULUS;
    return Word(vec2u(literal.x | (after.x << literal.y), 0u), size, run.grey * weight);
}

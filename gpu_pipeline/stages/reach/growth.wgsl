// Growth by one cell, of the bitmap that the including kernel gives as `word_at`.

// The cells of a word that have a neighbour in their row.
fn sideways(at: u32) -> u32 {
    let own = word_at(at);
    return (own << 1u) | (own >> 1u) | (word_at(max(at, 1u) - 1u) >> 31u) | (word_at(at + 1u) << 31u);
}

fn grown(at: u32, growth: u32) -> u32 {
    var bits = word_at(at);
    if growth != STILL {
        bits |= sideways(at) | word_at(at - bitmaps.width) | word_at(at + bitmaps.width);
    }
    if growth == CORNERS {
        bits |= sideways(at - bitmaps.width) | sideways(at + bitmaps.width);
    }
    return bits;
}

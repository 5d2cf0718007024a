"""One Huffman code for every mask, in which a further 258 bytes of a run are two zero bits (RFC 1951).

A PNG's filter byte 0 is a black pixel, so on a screen one pixel wider the runs are the very bytes to deflate:
a literal, and then repeats at distance 1. A long run needs nothing written into the cleared output, and an
empty 12K screen takes 57 kB, against 372 kB in the standard fixed code.
"""

from collections.abc import Iterable, Sequence

import numpy as np

LONGEST_MATCH, SHORTEST_MATCH, BITS_PER_LONGEST_MATCH = 258, 3, 2
ADLER_MODULUS = 65521

Word = tuple[int, int]
"""Bits, of which the lowest is sent first, and their count."""

_END_SYMBOL = 256
# Black, the greys, white, the end, lengths 3 to 6, lengths 7 to 257, and 258. The code is complete.
_SYMBOL_SIZES = [4, *[10] * 254, 4, 9, *[7] * 4, *[8] * 24, 1]
# Only the first distance is used. Some readers refuse a code of one symbol.
_DISTANCE_SIZES = [1, 1]
_EXTRA_BITS = [max(0, symbol // 4 - 1) for symbol in range(28)]
# The code in which those sizes are sent. It is chosen to end the header on a whole byte.
_SIZE_SIZES = {10: 1, 8: 2, 7: 4, 4: 4, 9: 4, 1: 4}
_SIZE_ORDER = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15)
_ZLIB_HEADER = b"\x78\x01"


def _huffman_words(sizes: Sequence[int]) -> dict[int, Word]:
    words, code, last_size = {}, 0, 0
    for size, symbol in sorted((size, symbol) for symbol, size in enumerate(sizes) if size):
        code <<= size - last_size
        words[symbol] = int(f"{code:0{size}b}"[::-1], 2), size
        code, last_size = code + 1, size
    return words


def _joined(words: Iterable[Word]) -> Word:
    bits = count = 0
    for more, size in words:
        bits, count = bits | more << count, count + size
    return bits, count


def _header() -> bytes:
    words = _huffman_words([_SIZE_SIZES.get(size, 0) for size in range(len(_SIZE_ORDER))])
    last_and_dynamic = [(1, 1), (2, 2)]
    counts = [(len(_SYMBOL_SIZES) - 257, 5), (len(_DISTANCE_SIZES) - 1, 5), (len(_SIZE_ORDER) - 4, 4)]
    size_sizes = [(_SIZE_SIZES.get(size, 0), 3) for size in _SIZE_ORDER]
    sizes = [words[size] for size in _SYMBOL_SIZES + _DISTANCE_SIZES]
    bits, count = _joined(last_and_dynamic + counts + size_sizes + sizes)
    assert count % 8 == 0
    return _ZLIB_HEADER + bits.to_bytes(count // 8, "little")


def _table() -> list[Word]:
    words = _huffman_words(_SYMBOL_SIZES)
    matches = [
        _joined([words[_END_SYMBOL + 1 + symbol], (extra, extra_bits), (0, 1)])
        for symbol, extra_bits in enumerate(_EXTRA_BITS)
        for extra in range(1 << extra_bits)
    ]
    symbols = [words[symbol] for symbol in range(_END_SYMBOL + 1)]
    return symbols + [(0, 0)] * SHORTEST_MATCH + matches[: LONGEST_MATCH - SHORTEST_MATCH]


HEADER = _header()
WORDS = np.array(_table(), np.uint32)
"""Bits and their count: for each grey, for the end, and from `FIRST_MATCH` on for each length of a repeat."""
END, FIRST_MATCH = _END_SYMBOL, _END_SYMBOL + 1

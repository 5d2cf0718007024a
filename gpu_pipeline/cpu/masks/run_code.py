"""Runs as bits: a word for each run, or each piece of one, packed from the lowest bit on."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of
from gpu_pipeline.arrays.threads import chunks
from gpu_pipeline.model import deflate
from gpu_pipeline.model.mask_codes import Code, CodedRuns

_RUNS_PER_CHUNK = 1 << 16
_BITS, _SIZES = deflate.WORDS.T.astype(np.int64, order="C")
_ELEGOO_KINDS = np.array([0, *[1] * 254, 3])
_ANYCUBIC_LONGEST = np.array([4095, *[15] * 254, 4095])


class _CodeWords(NamedTuple):
    bits: Indices
    sizes: Indices
    """A word may be longer than 64 bits. The further bits are zero."""
    check: int


def coded(starts: NDArray[np.int32], greys: NDArray[np.uint8], code: Code) -> CodedRuns:
    size, lit, lit_pixels, check = int(starts[-1]), 0, 0, 0
    packer = _Packer()
    for chunk in chunks(len(greys), _RUNS_PER_CHUNK):
        borders = starts[chunk.start : chunk.stop + 1].astype(np.int64)
        chunk_greys = greys[chunk].astype(np.int64)
        lengths = np.diff(borders)
        words = _CODERS[code.name](chunk_greys, lengths, size - borders[:-1])
        packer.add(words.bits, words.sizes)
        lit, check = lit + int(chunk_greys @ lengths), check + words.check
        lit_pixels += int(lengths.sum(where=chunk_greys > 0))
    if code.name == "zlib":
        packer.add(_BITS[[deflate.END]], _SIZES[[deflate.END]])
    return CodedRuns(packer.bytes(), lit, lit_pixels, check)


def _plain(greys: Indices, lengths: Indices, _: Indices) -> _CodeWords:
    return _CodeWords(greys << 32 | lengths, np.full(len(greys), 64), 0)


def _elegoo(greys: Indices, lengths: Indices, _: Indices) -> _CodeWords:
    kinds = _ELEGOO_KINDS.take(greys)
    is_grey = kinds == 1
    more = (lengths >= 1 << 4).astype(np.int64) + (lengths >= 1 << 12) + (lengths >= 1 << 20)
    high_first = (lengths >> 4).astype(np.uint32).byteswap().astype(np.int64) >> 32 - 8 * more
    head_size = 8 + 8 * is_grey
    bits = kinds << 6 | more << 4 | lengths & 15 | greys * is_grey << 8 | high_first << head_size
    return _CodeWords(bits, head_size + 8 * more, int(bits.view(np.uint8).sum(dtype=np.uint32)))


def _anycubic(greys: Indices, lengths: Indices, _: Indices) -> _CodeWords:
    longest = _ANYCUBIC_LONGEST.take(greys)
    full, rest = np.divmod(lengths - 1, longest)
    levels, pieces = np.repeat(greys & 0xF0, full + 1), np.repeat(longest, full + 1)
    is_wide = pieces > 15
    pieces[np.cumsum(full + 1) - 1] = rest + 1
    bits: Indices = levels + np.where(is_wide, pieces >> 8 | (pieces & 255) << 8, pieces)
    return _CodeWords(bits, 8 + 8 * is_wide, 0)


def _chitubox(greys: Indices, lengths: Indices, _: Indices) -> _CodeWords:
    more = (lengths >= 1 << 7).astype(np.int64) + (lengths >= 1 << 14) + (lengths >= 1 << 21)
    high_first = lengths.astype(np.uint32).byteswap().astype(np.int64) >> 24 - 8 * more
    # The length begins with a set bit for each further byte.
    marked, is_long = high_first | 0xFF00 >> more & 255, lengths > 1
    return _CodeWords(greys >> 1 | (128 | marked << 8) * is_long, 8 + (8 + 8 * more) * is_long, 0)


def _deflated(greys: Indices, lengths: Indices, remaining: Indices) -> _CodeWords:
    longest, rest = np.divmod(lengths - 1, deflate.LONGEST_MATCH)
    literal, literal_size = _BITS.take(greys), _SIZES.take(greys)
    repeats = rest * (rest < deflate.SHORTEST_MATCH)
    after = (
        _BITS.take(deflate.FIRST_MATCH + rest)
        | literal * (repeats > 0)
        | literal * (repeats > 1) << literal_size
    )
    sizes = literal_size * (1 + repeats) + _SIZES.take(deflate.FIRST_MATCH + rest)
    weights = (lengths * remaining - (lengths * (lengths - 1) >> 1)) % deflate.ADLER_MODULUS
    return _CodeWords(
        literal | after << literal_size,
        sizes + deflate.BITS_PER_LONGEST_MATCH * longest,
        int(greys @ weights),
    )


_CODERS: dict[str, Callable[[Indices, Indices, Indices], _CodeWords]] = {
    "runs": _plain,
    "elegoo": _elegoo,
    "zlib": _deflated,
    "anycubic": _anycubic,
    "chitubox": _chitubox,
}


class _Packer:
    def __init__(self) -> None:
        self._full: list[NDArray[Any]] = []
        self._open, self._size = np.zeros(1, "<u8"), 0

    def add(self, bits: Indices, sizes: Indices) -> None:
        offsets = offsets_of(sizes) + self._size % 64
        places, shifts = offsets[:-1] >> 6, (offsets[:-1] & 63).view(np.uint64)
        packed = np.zeros((offsets[-1] >> 6) + 2, "<u8")
        packed[:1] = self._open
        # Words do not overlap, so adding joins them, and numpy does that quickest.
        np.add.at(packed, places, bits.view(np.uint64) << shifts)
        np.add.at(packed, places + 1, bits.view(np.uint64) >> 1 >> 63 - shifts)
        self._full.append(packed[:-2])
        self._open, self._size = packed[-2:-1], self._size + int(offsets[-1] - offsets[0])

    def bytes(self) -> NDArray[np.uint8]:
        return np.concatenate([*self._full, self._open], dtype="<u8").view(np.uint8)[: -(-self._size // 8)]

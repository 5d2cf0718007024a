"""Reads the run codes of printers' files. A *token* is the one to five bytes that stand for a run."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, offsets_of
from gpu_pipeline.cpu.masks.png_decoding import png_runs
from gpu_pipeline.model.stored_masks import MAX_RUNS, Bytes, Runs, StoredMasks, damaged_layer, too_many_runs

_LONGEST_TOKEN = 5
# In every code, a token that is cut off ends within this, and what is left of it is tokens of one byte.
_PADDING = np.full(_LONGEST_TOKEN, 0x01, np.uint8)
_BLOCK = 16
_BYTE = np.arange(256)


class _Code(NamedTuple):
    sizes: Callable[[Bytes], Bytes]
    """For each byte, the size of a token that would start there."""
    runs: Callable[[Bytes, Indices, Indices], Runs]
    """Takes the bytes, where each token starts, and the number of each layer's first token."""
    allows_trailing_bytes: bool = False
    may_have_16_greys: bool = False


def layer_runs(masks: StoredMasks, index: int) -> Runs:
    ((_, runs),) = run_batches(masks.code, [masks.layer(index)], masks.screen.pixels, index, MAX_RUNS)
    return runs


def run_batches(
    code: str, layers: Sequence[Bytes], size: tuple[int, int], first: int, most_runs: int
) -> Iterator[tuple[int, Runs]]:
    """Counts of layers, and their runs. Pictures come singly, since their bytes do not bound their runs."""
    if code == "png":
        yield from ((1, png_runs(layer, size, index, most_runs)) for index, layer in enumerate(layers, first))
    else:
        yield len(layers), decoded_runs(code, layers, size[0] * size[1], first, most_runs)


def decoded_runs(code: str, layers: Sequence[Bytes], pixels: int, first: int, most_runs: int) -> Runs:
    """The runs of consecutive layers, each of so many pixels. `first` is the index of the first of them."""
    reader = _CODES[code]
    sizes = np.array([len(layer) for layer in layers])
    if sizes.max() > _LONGEST_TOKEN * most_runs:
        raise too_many_runs(first + int(sizes.argmax()))
    data = np.concatenate([part for layer in layers for part in (layer, _PADDING)])
    begins = offsets_of(sizes + len(_PADDING))[:-1]
    token_sizes = reader.sizes(data)
    token_sizes[(begins + sizes)[:, None] + np.arange(len(_PADDING))] = 1
    starts = _token_starts(token_sizes)
    firsts = starts.searchsorted(begins)
    if (counts := np.diff(firsts, append=len(starts)) - len(_PADDING)).max() > most_runs:
        raise too_many_runs(first + int(counts.argmax()))
    # A token is whole if the next one starts within its layer, or just after that.
    stops = starts.searchsorted(begins + sizes, "right") - 1
    lengths, greys = reader.runs(np.append(data, _PADDING), starts, firsts)
    ends = offsets_of(lengths)
    full = ends.searchsorted(ends[firsts] + pixels)
    for at, (start, stop, filled) in enumerate(zip(firsts, stops, full, strict=True)):
        found = int(ends[min(stop, filled) if reader.allows_trailing_bytes else stop] - ends[start])
        if found != pixels:
            raise damaged_layer(first + at, f"its runs have {found:,} pixels, and the screen has {pixels:,}")
        lengths[filled : firsts[at + 1] if at + 1 < len(firsts) else None] = 0
    kept = np.flatnonzero(lengths)
    runs = Runs(lengths.take(kept), greys.take(kept))
    return _with_256_greys(runs, pixels) if reader.may_have_16_greys else runs


def _with_256_greys(runs: Runs, pixels: int) -> Runs:
    """Files that declare 16 greys need not keep to them, so each layer's own greys decide."""
    owners = (runs.lengths.cumsum() - 1) // pixels
    has_more = np.bincount(owners, (runs.greys > 15) & (runs.greys < 255)) > 0
    return runs._replace(greys=np.where(has_more[owners], runs.greys, np.minimum(runs.greys, 15) * 17))


def _token_starts(sizes: Bytes) -> Indices:
    """Where the tokens start, given that one does at the first byte.

    A block's first token starts at one of its first five bytes, its *entry*. All blocks are read at once from
    each entry, which gives the entry of the next. Composing those maps gives every block's real entry.
    """
    columns = np.append(sizes, np.ones(-len(sizes) % _BLOCK, np.uint8)).reshape(-1, _BLOCK).T.copy()
    count, entries = columns.shape[1], np.arange(_LONGEST_TOKEN, dtype=np.uint8)[:, None]
    places, is_start = entries.repeat(count, axis=1), np.empty((_BLOCK, _LONGEST_TOKEN, count), bool)
    for at, column in enumerate(columns):
        places += np.equal(places, at, out=is_start[at]) * column
    # Each map spans twice as many blocks in every round. Most codes soon fall into step from any entry.
    maps, reach, blocks = np.roll(places - _BLOCK, 1, axis=1), 1, np.arange(count)
    maps[:, 0] = 0
    while len(blocks := blocks[(maps[:, blocks] != maps[0, blocks]).any(axis=0)]):
        maps[:, blocks], reach = maps[maps[:, blocks - reach], blocks], 2 * reach
    return np.flatnonzero((is_start & (maps[0] == entries)).any(axis=1).T.ravel()[: len(sizes)])


def _numbers(data: Bytes, starts: Indices, counts: NDArray[np.integer]) -> Indices:
    """At each start, the number that so many bytes make, the highest first. None has over four."""
    words = np.ndarray(len(data) - 3, ">u4", data, strides=1)
    return words.take(starts).astype(np.int64) >> 8 * (4 - counts.astype(np.int64))


_BLACK, _GREY, _STEP, _WHITE = range(4)
_ELEGOO_KINDS = _BYTE >> 6
_ELEGOO_COUNTS = np.where(_ELEGOO_KINDS == _STEP, _BYTE >> 4 & 1, _BYTE >> 4 & 3).astype(np.uint8)
_ELEGOO_SIZES = (1 + (_ELEGOO_KINDS == _GREY) + _ELEGOO_COUNTS).astype(np.uint8)


def _elegoo_runs(data: Bytes, starts: Indices, firsts: Indices) -> Runs:
    heads = data.take(starts)
    kinds, low = heads >> 6, heads & 15
    is_grey = kinds == _GREY
    high = _numbers(data, starts + 1 + is_grey, _ELEGOO_COUNTS.take(heads))
    lengths = high << 4 | low
    greys = is_grey * data.take(starts + 1) | (kinds == _WHITE) * np.uint8(255)
    if (is_step := kinds == _STEP).any():
        # A step is from the grey before it, which at the start of a layer is black.
        lengths[is_step] = np.where(heads & 16, high, 1)[is_step]
        steps = np.where(heads & 32, -low, low) * is_step
        sums, is_base = steps.cumsum(dtype=np.uint8), ~is_step
        is_base[firsts] = True
        bases = np.maximum.accumulate(np.arange(len(heads)) * is_base)
        greys = (greys + steps - sums).take(bases) + sums
    return Runs(lengths, greys)


_ANYCUBIC_SIZES = (1 + np.isin(_BYTE >> 4, (0, 15))).astype(np.uint8)


def _anycubic_runs(data: Bytes, starts: Indices, _: Indices) -> Runs:
    heads = data.take(starts)
    counts = _ANYCUBIC_SIZES.take(heads)
    return Runs(_numbers(data, starts, counts) & np.where(counts == 2, 4095, 15), (heads >> 4) * np.uint8(17))


# A length takes one more byte for each of its three leading bits that is set.
_CHITUBOX_COUNTS = (1 + np.searchsorted([0x80, 0xC0, 0xE0], _BYTE, "right")).astype(np.uint8)
_CHITUBOX_GREYS = np.where(_BYTE & 127, 2 * (_BYTE & 127) + 1, 0).astype(np.uint8)


def _chitubox_sizes(data: Bytes) -> Bytes:
    return 1 + (data >> 7) * _CHITUBOX_COUNTS.take(np.roll(data, -1))


def _chitubox_runs(data: Bytes, starts: Indices, _: Indices) -> Runs:
    heads, counts = data.take(starts), _CHITUBOX_COUNTS.take(data.take(starts + 1)).astype(np.int64)
    lengths = _numbers(data, starts + 1, counts) & (1 << 7 * counts) - 1
    return Runs(np.where(heads >> 7, lengths, 1), _CHITUBOX_GREYS.take(heads))


_CODES = {
    "elegoo": _Code(_ELEGOO_SIZES.take, _elegoo_runs),
    "elegoo-16": _Code(_ELEGOO_SIZES.take, _elegoo_runs, may_have_16_greys=True),
    "anycubic": _Code(_ANYCUBIC_SIZES.take, _anycubic_runs, allows_trailing_bytes=True),
    "chitubox": _Code(_chitubox_sizes, _chitubox_runs),
}

"""The runs of a layer that is stored as a PNG.

A *strip* is some of its rows, each after a black pixel. That is how slicers' own PNGs are once they are
inflated, so those need never be whole in memory. Pillow, which is many times slower, reads all others.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from zlib_ng import zlib_ng

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.arrays.threads import chunks
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.stored_masks import Bytes, Runs, damaged_layer, too_many_runs

if TYPE_CHECKING:
    from PIL.Image import Image

_STRIP_BYTES = 1 << 19
_CHUNK = struct.Struct(">I4s")
_FIRST_CHUNK, _CHECKSUM_BYTES = 8, 4
# Eight bits of grey, with no interlacing, and where the header says so.
_PLAIN, _KIND = b"\x08\0\0\0\0", slice(24, 29)
_DAMAGE: tuple[type[Exception], ...] = (
    EOFError,
    OSError,
    SyntaxError,
    ValueError,
    struct.error,
    zlib_ng.error,
)  # type: ignore[assignment]


class _NotPlainError(Exception):
    """Pillow must read the picture, or say what is wrong with it."""


def png_runs(layer: Bytes, size: tuple[int, int], index: int, most_runs: int) -> Runs:
    # `Image.open` would warn of the size of the largest screens.
    from PIL.PngImagePlugin import PngImageFile  # Slow to import.

    data, rows = layer.tobytes(), chunks(size[1], _STRIP_BYTES // size[0] + 1)
    try:
        if (picture := PngImageFile(BytesIO(data))).size != size:
            raise damaged_layer(
                index, "it has {} × {} pixels, and the screen {} × {}".format(*picture.size, *size)
            )
        try:
            runs = _runs_in(_inflated(data, size[0], rows), size[0], most_runs)
        except _NotPlainError:
            runs = _runs_in(_unpacked(picture, rows), size[0], most_runs)
    except InputError:
        raise
    except _DAMAGE as error:
        raise damaged_layer(index, "its picture is not a sound PNG") from error
    if runs is None:
        raise too_many_runs(index)
    return runs


def _inflated(data: bytes, width: int, rows: Iterable[slice]) -> Iterator[Bytes]:
    if data[_KIND] != _PLAIN:
        raise _NotPlainError
    stream, packed = zlib_ng.decompressobj(), b"".join(_image_chunks(data))
    for some in rows:
        wanted = (some.stop - some.start) * (width + 1)
        strip = np.frombuffer(stream.decompress(packed, wanted), np.uint8)
        packed = stream.unconsumed_tail
        # The byte before each row names its filter.
        if len(strip) < wanted or strip[:: width + 1].any():
            raise _NotPlainError
        yield strip
    # This tests the checksum.
    if stream.decompress(packed, 1) or not stream.eof:
        raise EOFError("The picture does not end with its last row.")


def _image_chunks(data: bytes) -> Iterator[bytes]:
    at = _FIRST_CHUNK
    while at + _CHUNK.size <= len(data):
        length, kind = _CHUNK.unpack_from(data, at)
        at += _CHUNK.size
        if kind == b"IDAT":
            yield data[at : at + length]
        at += length + _CHECKSUM_BYTES


def _unpacked(picture: Image, rows: Iterable[slice]) -> Iterator[Bytes]:
    for some in rows:
        part = picture.crop((0, some.start, picture.width, some.stop))
        greys = (
            np.asarray(part) >> 8
            if part.mode.startswith("I")
            else np.asarray(part.convert("RGBA").convert("L"))
        )
        yield np.pad(greys.astype(np.uint8), ((0, 0), (1, 0))).ravel()


def _changes(strip: Bytes) -> Indices:
    """Where its runs start. Pixels are compared with their neighbours eight at a time, as one word."""
    whole = (len(strip) - 1) // 8 * 8
    words, nexts = strip[:whole].view(np.uint64), strip[1 : whole + 1].view(np.uint64)
    last = whole + 1 + (strip[whole:-1] != strip[whole + 1 :]).nonzero()[0]
    if len(unequal := (words != nexts).nonzero()[0]) == 0:
        return np.concatenate([[0], last])
    within = (words[unequal].view(np.uint8) != nexts[unequal].view(np.uint8)).nonzero()[0]
    return np.concatenate([[0], 8 * unequal[within >> 3] + (within & 7) + 1, last])


def _runs_in(strips: Iterable[Bytes], width: int, most_runs: int) -> Runs | None:
    starts, greys, done, count = [], [], 0, 0
    for strip in strips:
        changes = _changes(strip)
        starts.append(done + changes)
        greys.append(strip.take(changes))
        done, count = done + len(strip), count + len(changes)
        if count > most_runs:
            return None
    # The black pixel before a row is taken out, which may leave its run with no length.
    places = np.concatenate([*starts, [done]])
    lengths = np.diff(places - (places + width) // (width + 1))
    return Runs(lengths[lengths > 0], np.concatenate(greys)[lengths > 0])

"""The runs of a layer that is stored as a PNG.

A *strip* is some of its rows, each after a black pixel. That is how slicers' own PNGs are once they are
inflated, so those need never be whole in memory. Pillow, which is many times slower, reads all others.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from io import BytesIO
from threading import BoundedSemaphore
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from gpu_pipeline import InputError, toolkit

if TYPE_CHECKING:
    from PIL.Image import Image

Strip = NDArray[np.uint8]
# With smaller strips, threads mostly queue for the GIL.
_STRIP_BYTES = 1 << 21
_CHUNK = struct.Struct(">I4s")
_FIRST_CHUNK, _CHECKSUM_BYTES = 8, 4
# Eight bits of grey, with no interlacing, and where the header says so.
_PLAIN, _KIND = b"\x08\0\0\0\0", slice(24, 29)
_WHOLE_PICTURES = BoundedSemaphore(4)


class _NotPlainError(Exception):
    """Pillow must read the picture, or say what is wrong with it."""


def opened(data: bytes) -> Image:
    """The picture, not yet unpacked. `Image.open` would warn of the size of the largest screens."""
    from PIL.PngImagePlugin import PngImageFile  # Slow to import.

    return PngImageFile(BytesIO(data))


def runs_of(data: bytes, size: tuple[int, int]) -> toolkit.Runs | None:
    """None if there are more than `MAX_RUNS`."""
    if (picture := opened(data)).size != size:
        raise InputError("it has {} × {} pixels, and the screen {} × {}".format(*picture.size, *size))
    rows = toolkit.chunks(size[1], _STRIP_BYTES // size[0] + 1)
    try:
        return _runs_in(_inflated(data, size[0], rows), size[0])
    except _NotPlainError:
        with _WHOLE_PICTURES:
            return _runs_in(_unpacked(picture, rows), size[0])


def _inflated(data: bytes, width: int, rows: Iterable[slice]) -> Iterator[Strip]:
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
        raise InputError("its picture does not end with its last row")


def _image_chunks(data: bytes) -> Iterator[bytes]:
    at = _FIRST_CHUNK
    while at + _CHUNK.size <= len(data):
        length, kind = _CHUNK.unpack_from(data, at)
        at += _CHUNK.size
        if kind == b"IDAT":
            yield data[at : at + length]
        at += length + _CHECKSUM_BYTES


def _unpacked(picture: Image, rows: Iterable[slice]) -> Iterator[Strip]:
    for some in rows:
        part = picture.crop((0, some.start, picture.width, some.stop))
        greys = (
            np.asarray(part) >> 8
            if part.mode.startswith("I")
            else np.asarray(part.convert("RGBA").convert("L"))
        )
        yield np.pad(greys.astype(np.uint8), ((0, 0), (1, 0))).ravel()


def _runs_in(strips: Iterable[Strip], width: int) -> toolkit.Runs | None:
    starts, greys, done, count = [], [], 0, 0
    for strip in strips:
        changes = np.append(0, np.flatnonzero(strip[1:] != strip[:-1]) + 1)
        starts.append(done + changes)
        greys.append(strip.take(changes))
        done, count = done + len(strip), count + len(changes)
        if count > toolkit.MAX_RUNS:
            return None
    # The black pixel before a row is taken out, which may leave its run with no length.
    places = np.concatenate([*starts, [done]])
    lengths = np.diff(places - (places + width) // (width + 1))
    return toolkit.Runs(lengths[lengths > 0], np.concatenate(greys)[lengths > 0])

"""Chitubox's .ctb, version 3. It is little-endian, in mm, s and mm/min."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from app.plate.print_file import PrintFile
from app.readers.prints.contents import Contents, Picture, picture_of, require_preview, unreadable
from gpu_pipeline import InputError

EXTENSIONS = ("ctb",)
MAGIC = 0x12FD0086
REPEATS = 1 << 5
"""In a preview's colour, this bit says that a count follows."""
_OTHERS = {0x12FD0106: "a .ctb file of version 4", 0x12FD0107: "an encrypted .ctb file"}
_ROW = np.dtype(
    [
        ("top", "<f4"),
        ("exposure", "<f4"),
        ("", "V4"),
        ("start", "<u4"),
        ("length", "<u4"),
        ("page", "<u4"),
        ("", "V12"),
    ]
)
_WORD = 1 << 32
_LIFTS = ("bottom_lift", "bottom_lift_speed", "lift", "lift_speed")


def recognises(head: bytes) -> bool:
    return head[2:4] == b"\xfd\x12"


def scrambled(runs: NDArray[np.uint8], seed: int, index: int) -> NDArray[np.uint8]:
    """Scrambles a layer's runs, or unscrambles them, which is the same operation."""
    if seed == 0:
        return runs
    key = np.arange((len(runs) + 3) // 4, dtype="<u4")
    key += np.uint32((0x1E1530CD * index + 0xEC3D47CD) % _WORD)
    key *= np.uint32((0x2D83CDAC * seed + 0xD8A83423) % _WORD)
    return runs ^ key.view(np.uint8)[: len(runs)]


def read(contents: Contents) -> PrintFile:
    magic, version = contents.unpack("<2I", 0)
    if magic != MAGIC:
        raise unreadable(_OTHERS.get(magic, "a Chitubox file of an older kind, such as .cbddlp or .photon"))
    if version != 3:
        raise unreadable(f"a .ctb file of version {version}")
    *size, height, exposure, bottom_exposure, light_off = contents.unpack("<3f12x4f", 8)
    bottom_layers, across, down, preview_at, index_at, count = contents.unpack("<6I", 48)
    seconds, is_mirrored, moves_at, seed, more_at = contents.unpack("<3I12x2I", 76)
    *second_lifts, name_at, name_length, mode, wait, transition = contents.unpack("<4f12x3I12xf4xI", more_at)
    settings = {
        "exposure": exposure,
        "bottom_exposure": bottom_exposure,
        "bottom_layers": bottom_layers,
        "transition_layers": transition,
        **({"wait": wait} if wait else {"light_off": light_off}),
        **dict(zip((*_LIFTS, "retract_speed"), contents.unpack("<5f", moves_at), strict=True)),
        **{f"second_{name}": one for name, one in zip(_LIFTS, second_lifts, strict=True)},
    }
    rows = contents.table(_ROW, index_at, count)
    layers = contents.layers(rows["page"].astype(np.uint64) * _WORD + rows["start"], rows["length"])
    return contents.print_file(
        format="Chitubox 3",
        printer=contents.span(name_at, name_length, "its printer's name")[:256].tobytes(),
        pixels=(across, down),
        size=size,
        mirror_x=bool(is_mirrored),
        layer_height=height,
        thicknesses=np.diff(rows["top"].astype(float), prepend=0),
        weights=rows["length"],
        code="chitubox",
        layer=partial(_unscrambled, layers, seed),
        settings=settings,
        layer_exposures=rows["exposure"] if mode >> 24 else None,
        seconds=seconds,
        preview=contents.preview(partial(_preview, contents, preview_at)),
    )


def _preview(contents: Contents, at: int) -> Picture:
    width, height, start, length = contents.unpack("<4I", at)
    require_preview(width, height)
    words = contents.span(start, min(length & ~1, 4 * width * height), "its preview").view("<u2")
    # In a stretch of words that have the bit, every other one is a count, whose bits mean nothing.
    numbers, has_bit = np.arange(len(words)), words & REPEATS > 0
    stretch_starts = np.maximum.accumulate(np.where(has_bit, 0, numbers + 1))
    is_repeated = has_bit & ((numbers - stretch_starts) % 2 == 0)
    counts = np.where(is_repeated, 1 + (np.roll(words, -1) & 4095), 1)
    counts[1:][is_repeated[:-1]] = 0
    if counts.sum() != width * height:
        raise InputError("A preview's runs do not fill it.")
    return picture_of((words & ~np.uint16(REPEATS) | words >> 5 & REPEATS).repeat(counts), width)


def _unscrambled(layers: Sequence[NDArray[np.uint8]], seed: int, index: int) -> NDArray[np.uint8]:
    return scrambled(layers[index], seed, index)

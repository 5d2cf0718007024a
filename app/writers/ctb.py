"""Chitubox's .ctb, version 3. It is little-endian, in mm, s and mm/min."""

from __future__ import annotations

import struct
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, chain
from typing import IO, TYPE_CHECKING

import numpy as np

from app.printers import Printer
from app.printers.schedule import lift_of, move_seconds, print_seconds
from app.readers.prints.ctb import MAGIC, REPEATS, scrambled
from app.writers import printing
from app.writers.content import Content
from app.writers.preview import packed_colours

if TYPE_CHECKING:
    from PIL.Image import Image

_HEADER_BYTES, _MOVES_BYTES, _MORE_BYTES, _LAYER_HEAD_BYTES = 112, 60, 76, 84
_INDEX_ROW = struct.Struct("<3f4I8x")
_PREVIEW_SIZES = ((400, 300), (200, 125))
_PREVIEW_HEAD = struct.Struct("<4I16x")
_LONGEST_REPEAT = 4095
_FULL_LIGHT = 255
_CHITUBOX_VERSION = 0x01070000
# Zero would leave the runs unscrambled, but no printer is known to have been given such a file.
_SEED = 1
_WORD = 1 << 32


def write(stream: IO[bytes], content: Content) -> None:
    printer, height = printing.printer_of(content), printing.layer_height_of(content)
    masks = printing.masks_of(content, printer.file_format.code)
    with ThreadPoolExecutor(1) as beside:
        picture = printing.start_preview(beside, content)
        # The layers lie after the previews, whose length varies. So only the first batch is made meanwhile.
        first = next(masks)
        head = _head(content, picture.result())
    end, rows = len(head) + _INDEX_ROW.size * len(content.indices), []
    normal, bottom = (_cycle(printer, bottom=bottom) for bottom in (False, True))
    stream.seek(end)
    with printing.in_large_writes(stream) as add:
        for number, mask in enumerate(chain([first], masks)):
            exposure, light_off, moves = bottom if number < printer.settings.bottom_layers else normal
            size, (page, start) = len(mask.data), divmod(end + _LAYER_HEAD_BYTES, _WORD)
            top = (number + 1) * height
            rows.append(_INDEX_ROW.pack(top, exposure, light_off, start, size, page, _LAYER_HEAD_BYTES))
            runs = scrambled(np.frombuffer(mask.data, np.uint8), _SEED, number).data
            add(rows[-1], struct.pack("<I", _LAYER_HEAD_BYTES + size), moves, runs)
            end += _LAYER_HEAD_BYTES + size
    stream.seek(0)
    stream.write(b"".join([head, *rows]))


def _light_off(printer: Printer, *, bottom: bool) -> float:
    """This version has no wait. It has the least time between exposures, which includes the moves."""
    wait = printer.settings.wait
    return wait and wait + move_seconds(printer, bottom=bottom)


def _cycle(printer: Printer, *, bottom: bool) -> tuple[float, float, bytes]:
    """A layer's own exposure, light-off time and moves. The header tells printers to ignore them."""
    settings, lift = printer.settings, lift_of(printer, bottom=bottom)
    moves = struct.pack("<2f8xf20xf", lift.distance, lift.speed, lift.retract_speed, _FULL_LIGHT)
    return (
        settings.bottom_exposure if bottom else settings.exposure,
        _light_off(printer, bottom=bottom),
        moves,
    )


def _head(content: Content, picture: Image) -> bytes:
    """All that comes before the index."""
    printer, height = printing.printer_of(content), printing.layer_height_of(content)
    settings, count, name = printer.settings, len(content.indices), printer.model.encode("ascii", "replace")
    large = _preview(picture, _PREVIEW_SIZES[0], _HEADER_BYTES)
    small = _preview(picture, _PREVIEW_SIZES[1], _HEADER_BYTES + len(large))
    sizes = (len(large), len(small), _MOVES_BYTES, _MORE_BYTES, len(name))
    large_at, small_at, moves_at, more_at, name_at, index_at = accumulate(sizes, initial=_HEADER_BYTES)
    # Two mirrors are a half turn.
    is_mirrored, light_off = printer.mirror_x != printer.mirror_y, _light_off(printer, bottom=False)
    return b"".join(
        [
            struct.pack("<2I3f8x", MAGIC, printer.file_format.version, *printer.size),
            struct.pack(
                "<5f", count * height, height, settings.exposure, settings.bottom_exposure, light_off
            ),
            struct.pack("<3I", settings.bottom_layers, *printer.pixels),
            struct.pack("<4I", large_at, index_at, count, small_at),
            struct.pack("<2I", round(print_seconds(printer, count)), is_mirrored),
            struct.pack("<3I2H", moves_at, _MOVES_BYTES, 1, _FULL_LIGHT, _FULL_LIGHT),
            struct.pack("<3I", _SEED, more_at, _MORE_BYTES),
            large,
            small,
            _moves(content),
            _more(content, name_at, len(name)),
            name,
        ]
    )


def _preview(picture: Image, size: tuple[int, int], offset: int) -> bytes:
    """Runs of one colour. Green's lowest bit gives way to a flag, which says that a count follows."""
    colours = packed_colours(picture, size).ravel() & ~np.uint16(REPEATS)
    is_first = np.append(True, colours[1:] != colours[:-1])
    is_first[::_LONGEST_REPEAT] = True
    starts = np.flatnonzero(is_first)
    further = np.diff(starts, append=len(colours)) - 1
    words = np.column_stack([colours[starts] | REPEATS * (further > 0), 0x3000 | further])
    data = words[np.column_stack([np.ones(len(starts), bool), further > 0])].astype("<u2").tobytes()
    return _PREVIEW_HEAD.pack(*size, offset + _PREVIEW_HEAD.size, len(data)) + bytes(data)


def _moves(content: Content) -> bytes:
    printer, volume, price = printing.printer_of(content), printing.volume_of(content), 0
    bottom, normal = lift_of(printer, bottom=True), lift_of(printer, bottom=False)
    resin = (volume / 1000, volume * printing.GRAMS_PER_MM3, price)
    light_off = (_light_off(printer, bottom=True), _light_off(printer, bottom=False))
    figures = (bottom.distance, bottom.speed, *normal, *resin, *light_off)
    return struct.pack("<10fI16x", *figures, printer.settings.bottom_layers)


def _more(content: Content, name_at: int, name_length: int) -> bytes:
    # The top byte of this, being zero, turns the settings by layer off.
    mode = 15
    minutes, antialias = int(time.time() // 60), 8 if content.options.antialias else 1
    return struct.pack("<28x6I24x", name_at, name_length, mode, minutes, antialias, _CHITUBOX_VERSION)

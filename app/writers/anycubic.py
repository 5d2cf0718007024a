"""Anycubic's Photon Workshop files, versions 515 and 516. They are little-endian, in mm, s and mm/s."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from typing import IO, TYPE_CHECKING

from app.printers import Printer
from app.printers.schedule import Lift, exposure_of, lift_of, print_seconds
from app.writers import printing
from app.writers.content import Content
from app.writers.preview import packed_colours
from gpu_pipeline import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

_WITH_MACHINE = 516
_PREVIEW_SIZE = (224, 168)
_PREVIEW_BYTES = 28 + 2 * _PREVIEW_SIZE[0] * _PREVIEW_SIZE[1]
_LEVELS = 16
_LAYER = struct.Struct("<2I4fI4x")
_MOST_BYTES = (1 << 32) - 1


def write(stream: IO[bytes], content: Content) -> None:
    printer, height = printing.printer_of(content), printing.layer_height_of(content)
    count, header, greys = len(content.indices), _header(content), _greys(content)
    last_blocks = [_extra(printer), _machine(printer)] if _has_machine(printer) else []
    sizes = [len(header), _PREVIEW_BYTES, len(greys), 20 + _LAYER.size * count, *map(len, last_blocks)]
    table, end = _table(printer, sizes)
    varied = printer.settings.bottom_layers + printer.settings.transition_layers + 1
    cycles = [_cycle(printer, number) for number in range(varied)]
    rows = [_named(b"LAYERDEF", 4 + _LAYER.size * count), struct.pack("<I", count)]
    with ThreadPoolExecutor(1) as beside:
        picture = printing.start_preview(beside, content)
        stream.seek(end)
        with printing.in_large_writes(stream) as add:
            for number, mask in enumerate(printing.masks_of(content, printer.file_format.code)):
                start, end = end, end + len(mask.data)
                if end > _MOST_BYTES:
                    raise InputError(f"A .{printer.format} file holds 4 GB, and these layers need more.")
                cycle = cycles[min(number, varied - 1)]
                rows.append(_LAYER.pack(start, end - start, *cycle, height, mask.lit_pixels))
                add(mask.data)
        stream.seek(0)
        stream.write(b"".join([table, header, _preview(picture.result()), greys, *rows, *last_blocks]))


def _has_machine(printer: Printer) -> bool:
    return printer.file_format.version == _WITH_MACHINE


def _named(name: bytes, length: int) -> bytes:
    """A block's start. Its length follows no one rule, so each is the one that real files have."""
    return struct.pack("<12sI", name, length)


def _table(printer: Printer, sizes: Sequence[int]) -> tuple[bytes, int]:
    """The file's start, for blocks of these sizes, and the offset of the first runs."""
    blocks, length = (8, 52) if _has_machine(printer) else (5, 48)
    header, preview, greys, layers, *last_blocks, runs = accumulate(sizes, initial=length)
    offsets = (header, 0, preview, greys, layers, *(last_blocks or [0]), runs)
    return struct.pack(
        f"<12s2I{len(offsets)}I", b"ANYCUBIC", printer.file_format.version, blocks, *offsets
    ), runs


def _lift(printer: Printer, *, bottom: bool) -> Lift:
    distance, speed, retract_speed = lift_of(printer, bottom=bottom)
    return Lift(distance, speed / 60, retract_speed / 60)


def _has_bottom_lift(printer: Printer) -> bool:
    return lift_of(printer, bottom=True) != lift_of(printer, bottom=False)


def _cycle(printer: Printer, number: int) -> tuple[float, float, float]:
    """A layer's own lift and exposure. They are correct, though the header tells printers to ignore them."""
    lift = _lift(printer, bottom=number < printer.settings.bottom_layers)
    return lift.distance, lift.speed, exposure_of(printer, number)


def _levels(content: Content) -> int:
    return _LEVELS if content.options.antialias else 1


def _header(content: Content) -> bytes:
    printer, volume = printing.printer_of(content), printing.volume_of(content)
    settings, seconds = printer.settings, round(print_seconds(printer, len(content.indices)))
    price, per_layer_settings = 0, False
    fields = [
        struct.pack("<2f", round(1000 * printer.pixel, 3), printing.layer_height_of(content)),
        struct.pack(
            "<4f", settings.exposure, settings.wait, settings.bottom_exposure, settings.bottom_layers
        ),
        struct.pack("<4f", *_lift(printer, bottom=False), volume / 1000),
        struct.pack("<3I", _levels(content), *printer.pixels),
        struct.pack("<2f4s", volume * printing.GRAMS_PER_MM3, price, b"$"),
        struct.pack("<3I4x", per_layer_settings, seconds, settings.transition_layers),
    ]
    if _has_machine(printer):
        # Only EXTRA has a lift for the bottom layers, and this tells the printer to use that block.
        fields.append(struct.pack("<I", _has_bottom_lift(printer)))
    return b"".join([_named(b"HEADER", sum(map(len, fields))), *fields])


def _preview(picture: Image) -> bytes:
    width, height = _PREVIEW_SIZE
    pixels = packed_colours(picture, _PREVIEW_SIZE).astype("<u2").tobytes()
    return _named(b"PREVIEW", _PREVIEW_BYTES) + struct.pack("<I4sI", width, b"x", height) + bytes(pixels)


def _greys(content: Content) -> bytes:
    greys = bytes(min(255, 255 * level // _levels(content)) for level in range(1, _LEVELS + 1))
    return struct.pack("<4xI16s4x", _LEVELS, greys)


def _extra(printer: Printer) -> bytes:
    """Two stages of distance, speed up and speed down, for the bottom layers and then the others."""

    def stages(distance: float, up: float, down: float) -> bytes:
        if _has_bottom_lift(printer):
            # The printer then moves by these, and so no speed may be zero.
            return struct.pack("<I6f", 2, distance, up, down, 0, up, down)
        return struct.pack("<I6f", 2, distance, up, 0, 0, 0, down)

    return _named(b"EXTRA", 24) + stages(*_lift(printer, bottom=True)) + stages(*_lift(printer, bottom=False))


def _machine(printer: Printer) -> bytes:
    names = struct.pack("<95sx16s", printer.model.encode("ascii", "replace"), b"pw0Img")
    # The meaning of 7 and 6506241 is not known. Every real file has them.
    figures = struct.pack("<2I3f2I", _LEVELS, 7, *printer.size, _WITH_MACHINE, 6506241)
    return _named(b"MACHINE", 156) + names + figures

"""Elegoo's .goo, version 3.0, which Phrozen names .prz. It is big-endian, in mm, s and mm/min."""

from __future__ import annotations

import struct
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import IO, TYPE_CHECKING

from app.printers import Printer
from app.printers.schedule import exposure_of, lift_of, print_seconds
from app.writers import printing
from app.writers.content import Content
from app.writers.preview import packed_colours

if TYPE_CHECKING:
    from PIL.Image import Image

_MAGIC = b"\x07\0\0\0DLP\0"
_BREAK = b"\r\n"
_HEADER_BYTES = 195_477
_PREVIEW_SIDES = (116, 290)
_FULL_LIGHT = 255
_LAYER_START = struct.Struct(">Hff")


def write(stream: IO[bytes], content: Content) -> None:
    printer, height = printing.printer_of(content), printing.layer_height_of(content)
    varied = printer.settings.bottom_layers + printer.settings.transition_layers
    cycles = [_cycle(printer, number) for number in range(varied + 1)]
    with ThreadPoolExecutor(1) as beside:
        picture = printing.start_preview(beside, content)
        stream.seek(_HEADER_BYTES)
        with printing.in_large_writes(stream) as add:
            for number, mask in enumerate(printing.masks_of(content, printer.file_format.code)):
                start = _LAYER_START.pack(0, printer.size[2], (number + 1) * height)
                add(start, cycles[min(number, varied)], len(mask.data).to_bytes(4), mask.data, _BREAK)
            add(bytes(3), _MAGIC)
        stream.seek(0)
        stream.write(_names(content) + _previews(picture.result()) + _figures(content))


def _cycle(printer: Printer, number: int) -> bytes:
    """A layer's own exposure and moves. They are correct, though the header tells printers to ignore them."""
    lift = lift_of(printer, bottom=number < printer.settings.bottom_layers)
    light_off, waits = 0, (0, 0, printer.settings.wait)
    moves = (lift.distance, lift.speed, 0, 0, lift.distance, lift.retract_speed, 0, 0)
    return struct.pack(">13fH", exposure_of(printer, number), light_off, *waits, *moves, _FULL_LIGHT) + _BREAK


def _names(content: Content) -> bytes:
    model, now = printing.printer_of(content).model, datetime.now().astimezone()
    texts = [
        ("Layerscope", 32),
        (printing.software_version(), 24),
        (f"{now:%Y-%m-%d %H:%M:%S}", 24),
        (model, 32),
        (model, 32),
        ("Layerscope", 32),
    ]
    padded = b"".join(text.encode("ascii", "replace")[: room - 1].ljust(room, b"\0") for text, room in texts)
    # Greys in a file that declares no anti-aliasing may have ended prints early.
    antialias_grey_blur = (8, 1, 0) if content.options.antialias else (0, 0, 0)
    return b"V3.0" + _MAGIC + padded + struct.pack(">3H", *antialias_grey_blur)


def _previews(picture: Image) -> bytes:
    colours = (packed_colours(picture, (side, side)) for side in _PREVIEW_SIDES)
    return b"".join(one.astype(">u2").tobytes() + _BREAK for one in colours)


def _figures(content: Content) -> bytes:
    printer, count, volume = printing.printer_of(content), len(content.indices), printing.volume_of(content)
    settings, bottom, normal = printer.settings, lift_of(printer, bottom=True), lift_of(printer, bottom=False)
    uses_waits, light_off, waits = True, 0, (0, 0, settings.wait)
    per_layer_settings, price, has_256_greys = False, 0, True
    return b"".join(
        [
            struct.pack(
                ">I2H2?3f", count, *printer.pixels, printer.mirror_x, printer.mirror_y, *printer.size
            ),
            struct.pack(">2f", printing.layer_height_of(content), settings.exposure),
            struct.pack(">?7f", uses_waits, light_off, *waits, *waits),
            struct.pack(">fI", settings.bottom_exposure, settings.bottom_layers),
            struct.pack(">4f", bottom.distance, bottom.speed, normal.distance, normal.speed),
            struct.pack(">4f", bottom.distance, bottom.retract_speed, normal.distance, normal.retract_speed),
            bytes(8 * 4),  # No move has a second stage.
            struct.pack(">2H?", _FULL_LIGHT, _FULL_LIGHT, per_layer_settings),
            struct.pack(">I", round(print_seconds(printer, count))),
            struct.pack(">3f8s", volume, volume * printing.GRAMS_PER_MM3, price, b"$"),
            struct.pack(">I?H", _HEADER_BYTES, has_256_greys, settings.transition_layers),
        ]
    )

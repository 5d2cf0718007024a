"""Anycubic's Photon Workshop files, versions 1, 515 and 516. They are little-endian, in mm, s and mm/s."""

import math
from functools import partial

import numpy as np

from app.plate.print_file import PrintFile
from app.plate.printer_formats import FILE_FORMATS, UNWRITTEN_FORMATS
from app.readers.prints.contents import Contents, Picture, picture_of, require_preview, unreadable
from gpu_pipeline import InputError

EXTENSIONS = (*(key for key, one in FILE_FORMATS.items() if one.writer == "anycubic"), *UNWRITTEN_FORMATS)
_WITH_MACHINE = 516
_ROW = np.dtype(
    [("start", "<u4"), ("length", "<u4"), ("", "V8"), ("exposure", "<f4"), ("thickness", "<f4"), ("", "V8")]
)
# The size in MACHINE can be off by 0.6 %, so pixels that are this near to square have the header's size.
_SQUARE = 0.01


def recognises(head: bytes) -> bool:
    return head.startswith(b"ANYCUBIC")


def read(contents: Contents) -> PrintFile:
    if (version := contents.unpack("<I", 12)[0]) not in (1, 515, _WITH_MACHINE):
        raise unreadable(f"an Anycubic file of version {version}")
    header_at, preview_at, index_at, extra_at, machine_at = contents.unpack("<I4xI4x3I", 20)
    header = _block(contents, header_at, "HEADER")
    microns, height, exposure, wait, bottom_exposure, bottom_layers = contents.unpack("<6f", header)
    lift, lift_speed, retract_speed, across, down = contents.unpack("<3f8x2I", header + 24)
    by_layer, seconds, transition_layers = contents.unpack("<3I", header + 64)
    settings = {
        "exposure": exposure,
        "bottom_exposure": bottom_exposure,
        "bottom_layers": bottom_layers,
        "transition_layers": transition_layers,
        "wait": wait,
        **_moves("", lift, lift_speed, lift, lift_speed, retract_speed),
    }
    printer, size = b"", (round(across * microns / 1000, 6), round(down * microns / 1000, 6), 0.0)
    if version == _WITH_MACHINE:
        printer, code, *own = contents.unpack("<96s16s8x3f", _block(contents, machine_at, "MACHINE"))
        if not code.startswith(b"pw0Img"):
            raise unreadable("an Anycubic file with another run code than pw0Img")
        is_square = math.isclose(own[0] * down, own[1] * across, rel_tol=_SQUARE)
        size = (*size[:2], own[2]) if is_square else (own[0], own[1], own[2])
        if contents.unpack("<I", header + 80)[0]:
            extra = _block(contents, extra_at, "EXTRA")
            for stage, at in (("", extra + 4), ("second_", extra + 16)):
                settings |= _moves(stage, *contents.unpack("<2f20x3f", at))
            settings["second_retract"] = settings["second_lift"]
    index = _block(contents, index_at, "LAYERDEF")
    rows = contents.table(_ROW, index + 4, contents.unpack("<I", index)[0])
    layers = contents.layers(rows["start"], rows["length"])
    return contents.print_file(
        format=f"Anycubic {version}",
        printer=printer,
        pixels=(across, down),
        size=size,
        mirror_x=True,
        states_mirroring=False,
        layer_height=height,
        thicknesses=rows["thickness"],
        weights=rows["length"],
        code="anycubic",
        layer=layers.__getitem__,
        settings=settings,
        layer_exposures=rows["exposure"] if by_layer else None,
        seconds=seconds,
        preview=contents.preview(partial(_preview, contents, preview_at)),
    )


def _block(contents: Contents, at: int, name: str) -> int:
    """Where its fields start. Its stored length follows no one rule, and is not used."""
    if contents.unpack("12s", at, f"its block {name}")[0].rstrip(b"\0") != name.encode():
        raise InputError(f"It is damaged: its block {name} is not where it says.")
    return at + 16


def _moves(
    stage: str, bottom_lift: float, bottom_up: float, lift: float, up: float, down: float
) -> dict[str, float]:
    moves = {"bottom_lift": bottom_lift, "bottom_lift_speed": 60 * bottom_up}
    moves |= {"lift": lift, "lift_speed": 60 * up, "retract_speed": 60 * down}
    return {stage + name: value for name, value in moves.items()}


def _preview(contents: Contents, at: int) -> Picture:
    start = _block(contents, at, "PREVIEW")
    width, height = contents.unpack("<I4xI", start)
    require_preview(width, height)
    return picture_of(contents.span(start + 12, 2 * width * height, "its preview").view("<u2"), width)

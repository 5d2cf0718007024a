"""Elegoo's .goo, version 3.0, which Phrozen names .prz. It is big-endian, in mm, s and mm/min."""

import re
import struct
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from app.plate.print_file import PrintFile
from app.readers.input_file import cut_off
from app.readers.prints.contents import Contents, picture_of, require_layers, unreadable
from gpu_pipeline import InputError, toolkit

EXTENSIONS = ("goo", "prz")
_ENDING = b"\0\0\0\x07\0\0\0DLP\0"
_BREAK, _RUNS_MARK = b"\r\n", 0x55
_PREVIEW_AT, _PREVIEW_SIDE = 27_108, 290
_LAYER = struct.Struct(">6x2f50x2sI")


def recognises(head: bytes) -> bool:
    return re.match(rb"V\d", head) is not None


def read(contents: Contents) -> PrintFile:
    if (version := contents.unpack("4s", 0)[0]) != b"V3.0":
        name = re.sub(rb"[^V\d.]", b"", version).decode()
        raise unreadable(f"a .goo file of version {name}")
    count, across, down, mirror_x, mirror_y, *size, height, exposure = contents.unpack(">I2H2?5f", 195_310)
    uses_waits, light_off, wait, bottom_exposure, bottom_layers = contents.unpack(">?f20x2fI", 195_340)
    settings = {"exposure": exposure, "bottom_exposure": bottom_exposure, "bottom_layers": bottom_layers}
    settings |= {"wait": wait} if uses_waits else {"light_off": light_off}
    for stage, at in (("", 195_377), ("second_", 195_409)):
        names = ("bottom_lift", "bottom_lift_speed", "lift", "lift_speed", "retract_speed")
        settings |= {
            stage + name: one for name, one in zip(names, contents.unpack(">4f12xf", at), strict=True)
        }
    (settings["second_retract"],) = contents.unpack(">f", 195_433)
    by_layer, seconds, start, has_256_greys, settings["transition_layers"] = contents.unpack(
        ">?I20xI?H", 195_445
    )
    tops, exposures, layers = _layers(contents, start, count)
    return contents.print_file(
        format="Elegoo 3.0",
        printer=contents.unpack("32s", 92)[0],
        pixels=(across, down),
        size=size,
        mirror_x=mirror_x,
        mirror_y=mirror_y,
        layer_height=height,
        thicknesses=np.diff(tops, prepend=0),
        weights=[len(one) for one in layers],
        code="elegoo" if has_256_greys else "elegoo-16",
        layer=partial(_checked, layers),
        settings=settings,
        layer_exposures=np.array(exposures) if by_layer else None,
        seconds=seconds,
        preview=picture_of(
            contents.span(_PREVIEW_AT, 2 * _PREVIEW_SIDE**2, "its header").view(">u2"), _PREVIEW_SIDE
        ),
    )


def _layers(
    contents: Contents, at: int, count: int
) -> tuple[list[float], list[float], list[NDArray[np.uint8]]]:
    """Each one's top, its exposure, and its runs with their checksum. There is no index."""
    require_layers(count)
    tops, exposures, layers = [], [], []
    for index in range(count):
        what = f"layer {index + 1:,}"
        top, exposure, mark, length = _LAYER.unpack(contents.span(at, _LAYER.size, what).data)
        if mark != _BREAK or length < 2:
            raise toolkit.damaged_layer(index, "it does not begin as a layer does")
        body = contents.span(at + _LAYER.size, length + len(_BREAK), what)
        if body[0] != _RUNS_MARK or body[length:].tobytes() != _BREAK:
            raise toolkit.damaged_layer(index, "its runs are not where it says")
        tops.append(top)
        exposures.append(exposure)
        layers.append(body[1:length])
        at += _LAYER.size + len(body)
    if (ending := contents.data[at : at + len(_ENDING)]) != _ENDING:
        if _ENDING.startswith(ending):
            raise cut_off(f"its closing mark is missing, after layer {count:,}")
        raise InputError(f"It goes on after layer {count:,}, which its header gives as the last.")
    return tops, exposures, layers


def _checked(layers: Sequence[NDArray[np.uint8]], index: int) -> NDArray[np.uint8]:
    if layers[index].sum(dtype=np.uint8) != 255:
        raise toolkit.damaged_layer(index, "its checksum is wrong")
    return layers[index][:-1]

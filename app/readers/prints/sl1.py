"""Prusa's .sl1 and .sl1s: a zip of two lists of settings, a PNG for each layer, and thumbnails."""

from __future__ import annotations

import math
import re
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from io import BytesIO
from threading import Lock
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from app.plate.print_file import PrintFile
from app.readers.input_file import cut_off, quoted, quoted_whole
from app.readers.prints.contents import Contents, Picture, require_layers, require_preview
from gpu_pipeline import InputError, toolkit

EXTENSIONS = ("sl1", "sl1s")
_MOST_SMALL_BYTES = 1 << 24
"""The most that a list of settings or a thumbnail may unpack to."""
_PIXELS_LIKE_A_BYTE = 512
_KEYWORDS = {
    "TransitionLayerCount": "transition_layers",
    "WaitTimeBeforeCure": "wait",
    "LiftHeight": "lift",
    "LiftSpeed": "lift_speed",
    "BottomLiftHeight": "bottom_lift",
    "BottomLiftSpeed": "bottom_lift_speed",
    "RetractSpeed": "retract_speed",
}
# zipfile counts its open members without a lock.
_OPENING = Lock()


def recognises(head: bytes) -> bool:
    return head.startswith(b"PK\x03\x04")


@dataclass
class _Archive:
    """A zip that threads can share, and that can be pickled."""

    data: bytes

    @cached_property
    def zip(self) -> ZipFile:
        return ZipFile(BytesIO(self.data))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Archive, (self.data,)

    def read(self, entry: ZipInfo, most_bytes: int) -> bytes:
        # zipfile unpacks no more than an entry declares, but only by these two methods.
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or entry.file_size > most_bytes:
            raise BadZipFile("too large, or not packed by Deflate")
        with _OPENING, self.zip.open(entry) as member:
            return member.read(entry.file_size + 1)


def read(contents: Contents) -> PrintFile:
    archive = _Archive(contents.data)
    try:
        with _as_input_errors():
            entries = {entry.filename: entry for entry in archive.zip.infolist()}
    except InputError as error:
        raise cut_off(
            f"the archive's list of contents is missing or damaged{_last_layer(contents.data)}"
        ) from error
    job, profile = (_settings(archive, entries, name) for name in ("config.ini", "prusaslicer.ini"))
    layers = _layers(entries, job)
    pixels = int(_number(profile, "display_pixels_x")), int(_number(profile, "display_pixels_y"))
    is_portrait, height = profile.get("display_orientation") == "portrait", _number(job, "layerHeight")
    first = _number(job, "layerHeightFirst", _number(profile, "initial_layer_height", height))
    settings = {
        name: _number(job, key, math.nan)
        for name, key in (("exposure", "expTime"), ("bottom_exposure", "expTimeFirst"))
    }
    # UVtools reads the other settings from the notes, and takes the fade for the bottom layers.
    notes = (word.rpartition("_")[::2] for word in profile.get("printer_notes", "").split(r"\n"))
    noted = {
        _KEYWORDS[word]: _number({word: text}, word, math.nan) for word, text in notes if word in _KEYWORDS
    }
    settings |= {"bottom_layers" if noted else "fade_layers": _number(job, "numFade", math.nan), **noted}
    thumbnails = [entry for name, entry in entries.items() if re.fullmatch(r"thumbnail/.*\.png", name)]
    area = pixels[0] * pixels[1]
    most_bytes = 5 * area + _MOST_SMALL_BYTES
    return contents.print_file(
        format="Prusa SL1",
        printer=job.get("printerModel", ""),
        pixels=pixels,
        size=(
            _number(profile, "display_width"),
            _number(profile, "display_height"),
            _number(profile, "max_print_height", 0),
        ),
        mirror_x=bool(_number(profile, "display_mirror_x")),
        mirror_y=bool(_number(profile, "display_mirror_y")),
        portrait=is_portrait,
        layer_height=height,
        thicknesses=[first, *[height] * (len(layers) - 1)],
        weights=[max(area // _PIXELS_LIKE_A_BYTE, min(entry.file_size, most_bytes)) for entry in layers],
        code="png",
        layer=partial(_picture, archive, layers, most_bytes),
        settings=settings,
        seconds=_number(job, "printTime", 0),
        preview=contents.preview(partial(_preview, archive, thumbnails[0])) if thumbnails else None,
    )


@contextmanager
def _as_input_errors() -> Iterator[None]:
    """zipfile and Pillow raise many kinds of error for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except (
        BadZipFile,
        EOFError,
        OSError,
        RuntimeError,
        SyntaxError,
        ValueError,
        struct.error,
        zlib.error,
    ) as error:
        raise InputError(quoted_whole(str(error)[:100])) from error


def _last_layer(data: bytes) -> str:
    """The layer that the last entry of a broken archive names, as the end of a sentence."""
    names = re.findall(rb"(?s)PK\x03\x04.{26}[^\0/]{0,255}?(\d{5,6})\.png", data)
    return f", and it ends in or after layer {int(names[-1]) + 1:,}" if names else ""


def _settings(archive: _Archive, entries: Mapping[str, ZipInfo], name: str) -> dict[str, str]:
    if name not in entries:
        raise InputError(f"It is a ZIP archive with no {name} at its top, which an SL1 file needs.")
    try:
        with _as_input_errors():
            text = archive.read(entries[name], _MOST_SMALL_BYTES).decode("utf-8-sig", "replace")
    except InputError as error:
        raise InputError(f"Its {name} is damaged: {error}.") from error
    lines = (line.partition("=") for line in text.splitlines())
    return {key.strip(): value.strip() for key, _, value in lines}


def _number(settings: Mapping[str, str], key: str, default: float | None = None) -> float:
    if re.fullmatch(r"\d{1,9}(\.\d*)?", text := settings.get(key, ""), re.ASCII):
        return float(text)
    if default is None:
        raise InputError(
            f"Its setting {key} " + (f"is {quoted(text)}, and no number." if text else "is missing.")
        )
    return default


def _layers(entries: Mapping[str, ZipInfo], job: Mapping[str, str]) -> list[ZipInfo]:
    """A printer takes the pictures in the order of their names."""
    start = job.get("jobDir", "")
    names = sorted(name for name in entries if name.startswith(start) and re.fullmatch(r"[^/]*\d\.png", name))
    require_layers(len(names))
    is_numbered = names[0].endswith("00000.png")
    gaps = (at for at, name in enumerate(names) if is_numbered and not name.endswith(f"{at:05}.png"))
    count = _number(job, "numFast", 0) + _number(job, "numSlow", 0)
    if (missing := next(gaps, len(names))) < len(names) or count > len(names):
        raise toolkit.damaged_layer(missing if is_numbered else 0, "its picture is missing")
    return [entries[name] for name in names]


def _preview(archive: _Archive, entry: ZipInfo) -> Picture:
    from PIL.PngImagePlugin import PngImageFile  # Slow to import.

    with _as_input_errors():
        picture = PngImageFile(BytesIO(archive.read(entry, _MOST_SMALL_BYTES)))
        require_preview(*picture.size)
        colours = np.asarray(picture.convert("RGBA"))
    return (colours[..., :3] * (colours[..., 3:] / 255)).astype(np.uint8)


def _picture(archive: _Archive, layers: Sequence[ZipInfo], most_bytes: int, index: int) -> NDArray[np.uint8]:
    try:
        with _as_input_errors():
            return np.frombuffer(archive.read(layers[index], most_bytes), np.uint8)
    except InputError as error:
        raise toolkit.damaged_layer(index, str(error)) from error

"""Layers as 8-bit grey masks, seen from above, white where there is material."""

import struct
import zlib
from collections.abc import Iterator, Mapping

import numpy as np

from app.writers.content import Content, Points, plain_number
from gpu_pipeline import InputError, Mask, Screen, toolkit

MAX_PIXELS = 500_000_000
_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_DEPTH, _GREY, _PER_METRE = 8, 0, 1
_LARGEST_NUMBER = (1 << 31) - 1


def files(content: Content) -> Iterator[bytes]:
    """A PNG file for each layer, framed around the model."""
    pixel = content.options.pixel_size
    width, height, (left, top) = _frame(content)
    screen = Screen(pixels=(width, height), pitch=(pixel, pixel), point=(left, top), anchor="corner")
    masks = content.stack.masks(
        screen, "zlib", content.indices, antialias=content.options.antialias, cancel=content.cancel
    )
    for layer, mask in zip(content.layers(), masks, strict=True):
        figures = {"left": left, "top": top, "z": layer.z, "pixel": pixel}
        if toolkit.is_uneven(content.stack.settings):
            figures["thickness"] = layer.thickness
        yield png_file(
            mask, screen, {f"layerscope:{name}": plain_number(one) for name, one in figures.items()}
        )


def png_file(mask: Mask, screen: Screen, notes: Mapping[str, str] | None = None) -> bytes:
    """The PNG file of a mask that was made for this screen in the code zlib. Notes must be Latin-1."""
    assert mask.code == "zlib"
    densities = [round(min(1000 / pitch, _LARGEST_NUMBER)) for pitch in screen.pitch]
    chunks = [
        (b"IHDR", struct.pack(">IIBB3x", *screen.pixels, _DEPTH, _GREY)),
        *((b"tEXt", f"{name}\0{text}".encode("latin-1")) for name, text in (notes or {}).items()),
        (b"pHYs", struct.pack(">IIB", *densities, _PER_METRE)),
        (b"IDAT", mask.data),
        (b"IEND", b""),
    ]
    parts = [_SIGNATURE]
    for kind, data in chunks:
        parts += [len(data).to_bytes(4), kind, data, zlib.crc32(data, zlib.crc32(kind)).to_bytes(4)]
    return b"".join(parts)


@np.errstate(over="ignore")  # An infinite size is refused like any other that is too large.
def _frame(content: Content) -> tuple[int, int, Points]:
    """The image's width and height, and where its top left corner lies in the model."""
    pixel, (low, high) = content.options.pixel_size, content.bounds
    # Rounded first, or float noise would add a column to a model that fits exactly.
    needed = np.maximum(1, np.ceil(np.round((high - low) / pixel, 6)))
    size = np.array(content.options.image_size or needed, float)
    if size.prod() > MAX_PIXELS:
        raise InputError(
            f"A mask of {size[0]:,.0f} × {size[1]:,.0f} pixels is past the limit of {MAX_PIXELS:,} pixels. "
            "Choose a larger pixel size."
        )
    if (needed > size).any():
        raise InputError(
            f"The model needs {needed[0]:.0f} × {needed[1]:.0f} pixels of {pixel:g} mm, "
            f"and does not fit an image of {size[0]:.0f} × {size[1]:.0f}."
        )
    margin = (size - needed) // 2 * pixel
    return int(size[0]), int(size[1]), low - margin + [0, size[1] * pixel]

"""One layer as an 8-bit grey mask, seen from above, white where there is material."""

from typing import IO

import numpy as np

from app.writers.content import Content, Points, plain_number
from app.writers.raster import rasterise
from gpu_pipeline import InputError, support

MAX_PIXELS = 500_000_000


def write(stream: IO[bytes], content: Content) -> None:
    from PIL import Image, PngImagePlugin  # Slow to import.

    pixel = content.options.pixel_size
    width, height, top_left = _frame(content)
    for layer in content.layers():
        rings = [(ring - top_left) / [pixel, -pixel] for ring in layer.rings]
        notes = PngImagePlugin.PngInfo()
        figures = {"left": top_left[0], "top": top_left[1], "z": layer.z, "pixel": pixel}
        if support.is_uneven(content.stack.settings):
            figures["thickness"] = layer.thickness
        for name, value in figures.items():
            notes.add_text(f"layerscope:{name}", plain_number(value))
        image = Image.fromarray(rasterise(rings, width, height, antialias=content.options.antialias))
        image.save(stream, "PNG", pnginfo=notes, dpi=(support.MM_PER_UNIT["in"] / pixel,) * 2)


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

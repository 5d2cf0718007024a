"""Common Layer Interface 2.0, for powder-bed machines. A layer's height is that of its top."""

import struct
from collections.abc import Iterator
from typing import IO

import numpy as np

from app.writers.content import Content, Points, plain_number
from app.writers.text import Text, text_writer
from gpu_pipeline import Polygon

_PART = 1
_HOLE, _OUTER = 0, 1
_LAYER_COMMAND, _POLYLINE_COMMAND = 127, 130


@text_writer
def write_text(content: Content) -> Text:
    yield _header(content, "ASCII") + "\n$$GEOMETRYSTART\n"
    if content.options.base_layer:
        yield f"$$LAYER/{plain_number(content.bottom)}\n"
    for layer, polygons in content.outlines():
        yield f"$$LAYER/{plain_number(layer.top)}\n"
        for direction, points in _polylines(polygons):
            yield from (
                f"$$POLYLINE/{_PART},{direction},{len(points)},",
                content.point_list(points, ","),
                "\n",
            )
    yield "$$GEOMETRYEND\n"


def write_binary(stream: IO[bytes], content: Content) -> None:
    stream.write(_header(content, "BINARY").encode())
    if content.options.base_layer:
        stream.write(struct.pack("<Hf", _LAYER_COMMAND, content.bottom))
    for layer, polygons in content.outlines():
        stream.write(struct.pack("<Hf", _LAYER_COMMAND, layer.top))
        for direction, points in _polylines(polygons):
            stream.write(struct.pack("<H3i", _POLYLINE_COMMAND, _PART, direction, len(points)))
            stream.write(points.astype("<f4").tobytes())


def _header(content: Content, encoding: str) -> str:
    """The header has no line end after it, since binary data must follow at once."""
    low, high = content.bounds
    dimension = ",".join(map(plain_number, (*low, content.bottom, *high, content.top)))
    commands = [
        "HEADERSTART",
        encoding,
        "UNITS/1.0",
        "VERSION/200",
        f'LABEL/{_PART},"part"',
        f"DIMENSION/{dimension}",
        f"LAYERS/{len(content.indices) + content.options.base_layer}",
        "HEADEREND",
    ]
    return "\n".join(f"$${command}" for command in commands)


def _polylines(polygons: list[Polygon]) -> Iterator[tuple[int, Points]]:
    """Each outer and then its holes, closed by repeating the first point."""
    for polygon in polygons:
        for direction, ring in [(_OUTER, polygon.outer), *((_HOLE, hole) for hole in polygon.holes)]:
            yield direction, np.concatenate([ring, ring[:1]])

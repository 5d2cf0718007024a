"""SVG, whose y points down: every y is negated, so that a layer looks as it does from above."""

from typing import IO

import numpy as np

from app.writers.content import Content, Points, innermost_first, plain_number
from gpu_pipeline import toolkit

STROKE_MM = 0.1
_FLIP = np.array([1.0, -1.0])


def write_outlines(stream: IO[bytes], content: Content) -> None:
    """A group for each layer, and in it a path for each polygon."""
    low, high = content.sheet_bounds + np.array([[-STROKE_MM], [STROKE_MM]])
    inkscape = 'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
    stream.write(opening(np.array([low[0], -high[1]]), high - low, inkscape))
    is_uneven = toolkit.is_uneven(content.stack.settings)
    for layer in content.layers():
        name, shift = content.layer_name(layer.index), content.tile_shift(layer.index)
        thickness = f' data-thickness="{plain_number(layer.thickness)}"' if is_uneven else ""
        stream.write(
            f'<g id="{name}" inkscape:groupmode="layer" inkscape:label="{name}" '
            f'data-z="{plain_number(layer.z)}"{thickness} fill="none" fill-rule="evenodd" '
            f'stroke="#000000" stroke-width="{STROKE_MM}">\n'.encode()
        )
        # From the inside out, since a shape may drop from the sheet once its outline is cut.
        for polygon in innermost_first(content.polygons_of(layer)):
            rings = [(ring + shift) * _FLIP + 0.0 for ring in (*polygon.holes, polygon.outer)]
            outline = " ".join(
                f"M{content.point_list(ring[:1])} L{content.point_list(ring[1:])} Z" for ring in rings
            )
            stream.write(f'<path d="{outline}"/>\n'.encode())
        stream.write(b"</g>\n")
    stream.write(b"</svg>\n")


def write_slic3r(stream: IO[bytes], content: Content) -> None:
    """White contours and black holes, measured from the model's top left corner."""
    low, high = content.bounds
    namespace = 'xmlns:slic3r="http://slic3r.org/namespaces/slic3r" style="background-color: black"'
    stream.write(opening(np.zeros(2), np.maximum(high - low, content.stack.resolution), namespace))

    def write_ring(ring: Points, kind: str, colour: str) -> None:
        points = content.point_list((ring - [low[0], high[1]]) * _FLIP + 0.0)
        stream.write(f'<polygon slic3r:type="{kind}" points="{points}" style="fill: {colour}"/>\n'.encode())

    for layer in content.layers():
        stream.write(f'<g id="layer{layer.index}" slic3r:z="{plain_number(layer.top)}">\n'.encode())
        # A hole paints over what came before it, so a polygon must follow the one that it lies in.
        for polygon in reversed(innermost_first(content.polygons_of(layer))):
            write_ring(polygon.outer, "contour", "white")
            for hole in polygon.holes:
                write_ring(hole, "hole", "black")
        stream.write(b"</g>\n")
    stream.write(b"</svg>\n")


def opening(corner: Points, size: Points, *attributes: str) -> bytes:
    left, top, width, height = map(plain_number, (*corner, *size))
    first = " ".join(['xmlns="http://www.w3.org/2000/svg"', *attributes])
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<svg {first} version="1.1" '
        f'width="{width}mm" height="{height}mm" viewBox="{left} {top} {width} {height}">\n'
    ).encode()

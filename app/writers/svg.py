"""SVG, whose y points down: every y is negated, so that a layer looks as it does from above."""

import numpy as np

from app.writers.content import Content, Points, innermost_first, plain_number
from app.writers.text import Text, text_writer
from gpu_pipeline import toolkit

STROKE_MM = 0.1
_FLIP = np.array([1.0, -1.0])


@text_writer
def write_outlines(content: Content) -> Text:
    """A group for each layer, and in it a path for each polygon."""
    low, high = content.sheet_bounds + np.array([[-STROKE_MM], [STROKE_MM]])
    inkscape = 'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
    yield opening(np.array([low[0], -high[1]]), high - low, inkscape)
    is_uneven = toolkit.is_uneven(content.stack.settings)
    for layer, polygons in content.outlines():
        name, shift = content.layer_name(layer.index), content.tile_shift(layer.index)
        thickness = f' data-thickness="{plain_number(layer.thickness)}"' if is_uneven else ""
        yield (
            f'<g id="{name}" inkscape:groupmode="layer" inkscape:label="{name}" '
            f'data-z="{plain_number(layer.z)}"{thickness} fill="none" fill-rule="evenodd" '
            f'stroke="#000000" stroke-width="{STROKE_MM}">\n'
        )
        # From the inside out, since a shape may drop from the sheet once its outline is cut.
        for polygon in innermost_first(polygons):
            yield '<path d="'
            for number, ring in enumerate((*polygon.holes, polygon.outer)):
                points = (ring + shift) * _FLIP + 0.0
                start, rest = content.point_list(points[:1]), content.point_list(points[1:])
                yield from (" M" if number else "M", start, " L", rest, " Z")
            yield '"/>\n'
        yield "</g>\n"
    yield "</svg>\n"


@text_writer
def write_slic3r(content: Content) -> Text:
    """White contours and black holes, measured from the model's top left corner."""
    low, high = content.bounds
    namespace = 'xmlns:slic3r="http://slic3r.org/namespaces/slic3r" style="background-color: black"'
    yield opening(np.zeros(2), np.maximum(high - low, content.stack.resolution), namespace)

    def painted(ring: Points, kind: str, colour: str) -> Text:
        yield f'<polygon slic3r:type="{kind}" points="'
        yield content.point_list((ring - [low[0], high[1]]) * _FLIP + 0.0)
        yield f'" style="fill: {colour}"/>\n'

    for layer, polygons in content.outlines():
        yield f'<g id="layer{layer.index}" slic3r:z="{plain_number(layer.top)}">\n'
        # A hole paints over what came before it, so a polygon must follow the one that it lies in.
        for polygon in reversed(innermost_first(polygons)):
            yield from painted(polygon.outer, "contour", "white")
            for hole in polygon.holes:
                yield from painted(hole, "hole", "black")
        yield "</g>\n"
    yield "</svg>\n"


def opening(corner: Points, size: Points, *attributes: str) -> str:
    left, top, width, height = map(plain_number, (*corner, *size))
    first = " ".join(['xmlns="http://www.w3.org/2000/svg"', *attributes])
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<svg {first} version="1.1" '
        f'width="{width}mm" height="{height}mm" viewBox="{left} {top} {width} {height}">\n'
    )

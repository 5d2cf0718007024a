"""One sheet of a kit as SVG or DXF. Every path has its own colour, since cutters' programs sort by that."""

from io import StringIO
from itertools import groupby
from typing import IO

import numpy as np

from app.kit.sheets import CUT_COLOUR, ENGRAVING_COLOUR, Sheet, SheetPath
from app.writers.content import Points
from app.writers.svg import STROKE_MM, opening

_COLOURS = {"engraving": ENGRAVING_COLOUR, "cuts": CUT_COLOUR}
_COLOUR_INDICES = {"engraving": 5, "cuts": 1}
_DECIMALS = 6
# The first version of DXF that has true colours.
_DXF_VERSION = "R2004"


def write_svg(stream: IO[bytes], sheet: Sheet, size: tuple[float, float]) -> None:
    """The page is the sheet. It has no frame, which would be cut."""
    stream.write(opening(np.zeros(2), np.array(size)).encode())
    for name, paths in groupby(sheet.paths, _group):
        stream.write(f'<g id="{name}">\n'.encode())
        for path in paths:
            stream.write(
                f'<path class="{path.kind}" data-piece="{path.number}" fill="none" stroke="{_COLOURS[name]}" '
                f'stroke-width="{STROKE_MM}" d="{path_data(path.points, size[1])}"/>\n'.encode()
            )
        stream.write(b"</g>\n")
    stream.write(b"</svg>\n")


def path_data(points: Points, height: float, decimals: int = _DECIMALS) -> str:
    """For an SVG whose y points down from the sheet's top."""
    points, is_closed = _opened(points)
    numbers = (points * [1, -1] + [0, height]).round(decimals) + 0.0
    pair = f"%.{decimals}f,%.{decimals}f"
    return (f"M{pair} L" + " ".join([pair] * (len(points) - 1))) % tuple(numbers.flat) + " Z" * is_closed


def write_dxf(stream: IO[bytes], sheet: Sheet, size: tuple[float, float]) -> None:
    from ezdxf import filemanagement, units  # Slow to import.

    drawing = filemanagement.new(_DXF_VERSION, units=units.MM)
    space = drawing.modelspace()
    looks = {
        name: {"color": _COLOUR_INDICES[name], "true_color": int(colour[1:], 16)}
        for name, colour in _COLOURS.items()
    }
    for name, look in looks.items():
        drawing.layers.new(name, dict(look))
    for path in sheet.paths:
        points, is_closed = _opened(path.points)
        line = space.add_lwpolyline(
            [], close=is_closed, dxfattribs={"layer": _group(path), **looks[_group(path)]}
        )
        # The three added columns are the two widths and the bulge.
        line.lwpoints.values = np.pad(points.round(_DECIMALS) + 0.0, ((0, 0), (0, 3)))
    space.reset_extents((0, 0, 0), (*size, 0))
    space.reset_limits((0, 0), size)
    drawing.set_modelspace_vport(1.1 * max(size), (size[0] / 2, size[1] / 2))
    text = StringIO()
    drawing.write(text)
    stream.write(text.getvalue().encode())


def _group(path: SheetPath) -> str:
    return "engraving" if path.kind == "engraving" else "cuts"


def _opened(points: Points) -> tuple[Points, bool]:
    is_closed = len(points) > 3 and np.allclose(points[0], points[-1], rtol=0, atol=1e-9)
    return points[:-1] if is_closed else points, is_closed

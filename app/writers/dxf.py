"""DXF R2000 in millimetres: a drawing layer for each layer, and a closed polyline for each ring.

ezdxf keeps a whole drawing in memory. So it makes one with a single layer and a single polyline, and those
two are written again and again, changed each time, at their places in that drawing's text.
"""

from io import StringIO
from itertools import count
from typing import IO, TYPE_CHECKING

import numpy as np

from app.writers.content import Content, innermost_first

if TYPE_CHECKING:
    from ezdxf.entities.dxfentity import DXFEntity

_VERSION = "AC1015"


def write(stream: IO[bytes], content: Content) -> None:
    from ezdxf import filemanagement, units  # Slow to import.

    drawing = filemanagement.new(_VERSION, units=units.MM)
    table_entry = drawing.layers.add("template")
    polyline = drawing.modelspace().add_lwpolyline([(0, 0)], close=True)
    low, high = content.sheet_bounds.tolist()
    drawing.modelspace().reset_extents((*low, 0), (*high, 0))
    drawing.set_modelspace_vport(
        1.1 * max(np.subtract(high, low)) or 1, np.mean([low, high], axis=0).tolist()
    )

    first_handle = int(drawing.entitydb.next_handle(), 16)
    # Closing a seam can make a hole, but each ring needs points of its own.
    most_rings = content.ring_count + len(content.stack.points)
    drawing.entitydb.handles.reset(f"{first_handle + len(content.indices) + most_rings:X}")
    handles = (f"{number:X}" for number in count(first_handle))

    text = StringIO()
    drawing.write(text)
    before_layers, rest = text.getvalue().encode().split(_as_text(table_entry))
    before_polylines, after_polylines = rest.split(_as_text(polyline))

    stream.write(before_layers)
    for index in content.indices:
        table_entry.dxf.handle, table_entry.dxf.name = next(handles), content.layer_name(index)
        stream.write(_as_text(table_entry))
    stream.write(before_polylines)
    for layer in content.layers():
        polyline.dxf.layer, shift = content.layer_name(layer.index), content.tile_shift(layer.index)
        for polygon in innermost_first(content.polygons_of(layer)):
            for ring in (*polygon.holes, polygon.outer):
                polyline.dxf.handle = next(handles)
                # The three added columns are the two widths and the bulge.
                polyline.lwpoints.values = np.pad((ring + shift).round(9), ((0, 0), (0, 3)))
                stream.write(_as_text(polyline))
    stream.write(after_polylines)


def _as_text(entity: "DXFEntity") -> bytes:
    from ezdxf.lldxf.tagwriter import TagWriter

    text = StringIO()
    entity.export_dxf(TagWriter(text, dxfversion=_VERSION))
    return text.getvalue().encode()

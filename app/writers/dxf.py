"""DXF R2000 in millimetres: a drawing layer for each layer, and a closed polyline for each ring.

ezdxf keeps a whole drawing in memory, and is slow to write a point. So it makes one with a single layer and a
single polyline, and the real ones take the places of those two in that drawing's text.
"""

from io import StringIO
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from app.writers.content import Content, innermost_first
from app.writers.text import Rows, Text, text_writer

if TYPE_CHECKING:
    from ezdxf.entities.dxfentity import DXFEntity

_VERSION = "AC1015"
# Each group code is followed by its value: the handle, the owner's, the layer, the count, and 1 for closed.
_POLYLINE = (
    "  0\nLWPOLYLINE\n  5\n%s\n330\n%s\n100\nAcDbEntity\n  8\n%s\n100\nAcDbPolyline\n 90\n%d\n 70\n1\n"
)
_VERTEX = " 10\n%r\n 20\n%r\n"


@text_writer
def write(content: Content) -> Text:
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
    before_layers, rest = text.getvalue().split(_as_text(table_entry))
    before_polylines, after_polylines = rest.split(_as_text(polyline))

    yield before_layers
    table_entry.dxf.handle = table_entry.dxf.name = "%s"
    entry, owner = _as_text(table_entry), polyline.dxf.owner
    yield from (entry % (next(handles), content.layer_name(index)) for index in content.indices)
    yield before_polylines
    for layer, polygons in content.outlines():
        name, shift = content.layer_name(layer.index), content.tile_shift(layer.index)
        for polygon in innermost_first(polygons):
            for ring in (*polygon.holes, polygon.outer):
                yield _POLYLINE % (next(handles), owner, name, len(ring))
                yield Rows(_VERTEX, (ring + shift).round(9))
    yield after_polylines


def _as_text(entity: "DXFEntity") -> str:
    from ezdxf.lldxf.tagwriter import TagWriter

    text = StringIO()
    entity.export_dxf(TagWriter(text, dxfversion=_VERSION))
    return text.getvalue()

"""Slicers' projects that have ranges of height."""

import io
import zipfile

from tests.app.readers.files import bambu_plates, box

PRUSA_RANGES = "Metadata/Prusa_Slicer_layer_config_ranges.xml"


def ranges_xml(*of_objects):
    objects = ""
    for number, ranges in enumerate(of_objects, 1):
        objects += f'<object id="{number}">\n'
        for low, high, thickness in ranges:
            options = (
                f'<option opt_key="extruder">0</option><option opt_key="layer_height">{thickness}</option>'
            )
            objects += f'<range min_z="{low}" max_z="{high}">{options}</range>\n'
        objects += "</object>\n"
    return f'<?xml version="1.0" encoding="utf-8"?>\n<objects>{objects}</objects>'


def two_plates_with_ranges():
    """Layers of 0.5 mm. On the first plate, those from 1 to 2 mm are half as thick."""
    plates = {"a": box((10, 10, 4))}, {"b": box((20, 20, 4), (300, 0, 0))}
    stream = io.BytesIO(bambu_plates(*plates, settings={"layer_height": "0.5"}))
    with zipfile.ZipFile(stream, "a") as archive:
        archive.writestr("Metadata/layer_config_ranges.xml", ranges_xml([(1, 2, 0.25)]))
    return stream.getvalue()

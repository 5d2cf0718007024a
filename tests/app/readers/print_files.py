"""Small printer files of a lopsided part, and ways to change them."""

import io
import struct
import zipfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from app.printers import Printer
from app.writers import ExportOptions, export
from gpu_pipeline import Mesh, Settings, Slicer
from tests.app.parts import prism, rectangle

HEIGHT, LAYERS, PIXEL = 0.25, 8, 0.1
FORMATS = ("goo", "prz", "sl1", "sl1s", "ctb", "pwmo", "pwmx")
_BODY = [(50.03, 20.01), (62, 20.4), (62, 23), (53, 23.77), (53, 28), (50, 28)]


def lopsided():
    """No mirror or turn maps it onto itself. It has a hole, and from layer 5 an island of 4 mm²."""
    hole, island = rectangle(57, 21, 58.5, 22)[::-1], rectangle(57, 25, 59, 27)
    return Mesh.joined([prism(_BODY, 0, 2), prism(hole, 0, 2), prism(island, 1, 2)])


def printer_for(format, **fields):
    plain = {
        "name": "small",
        "label": "Small <b>",
        "pixels": (200, 140),
        "size": (20, 14, 90),
        "mirror_x": True,
    }
    return Printer(**plain | fields, format=format)


@cache
def _stack():
    with Slicer() as slicer:
        return slicer.slice(lopsided(), Settings(layer_height=HEIGHT, engine="cpu"))


@cache
def content_of(printer, antialias=True):
    with TemporaryDirectory() as folder:
        path = Path(folder, f"part.{printer.format}")
        return export(_stack(), path, ExportOptions(printer=printer, antialias=antialias)).path.read_bytes()


def written(folder, format, antialias=True, **fields):
    path = Path(folder, f"part.{format}")
    path.write_bytes(content_of(printer_for(format, **fields), antialias))
    return path


def patched(path, at, layout, *values):
    content = bytearray(path.read_bytes())
    struct.pack_into(layout, content, at, *values)
    path.write_bytes(content)
    return path


def rezipped(path, change, method=zipfile.ZIP_DEFLATED):
    """`change` takes a member's name and bytes, and gives its new bytes, or None to drop it."""
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w", method) as new:
        for name in reversed(old.namelist()):
            if (data := change(name, old.read(name))) is not None:
                new.writestr(name, data)
    return path

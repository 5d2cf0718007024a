"""Readers of the printers' files, from the formats' descriptions. They share no code with the writers."""

import io
import zipfile
from types import SimpleNamespace

import numpy as np
from PIL import Image

from app.plate.printer_formats import FILE_FORMATS
from app.printers import Printer
from app.writers import FORMATS, ExportOptions
from tests.app.writers.indexed_files import read_anycubic, read_ctb

MAGIC = bytes.fromhex("07000000444C5000")
# Many of Anycubic's extensions stand for one version.
DISTINCT_FORMATS = {
    key: one for key, one in FORMATS.items() if key == "pwmx" or FILE_FORMATS.get(key) != FILE_FORMATS["pwmx"]
}


def small_printer(format, **fields):
    """Its pixels are 0.1 × 0.125 mm, or 0.1 mm square in the format that has no others."""
    pixels = (640, 400 if format == "pwmo" else 320)
    plain = {"name": "small", "pixels": pixels, "size": (64, 40, 500), "mirror_x": True}
    return Printer(**plain | fields, format=format)


def options_for(key):
    return ExportOptions(format=key, printer=small_printer(key) if FORMATS[key].is_for_printer else None)


def decoded(block):
    """The pixels of 0x55, runs and a checksum, as one row."""
    assert block[0] == 0x55 and block[-1] == 255 - sum(block[1:-1]) % 256
    stream, greys, lengths = io.BytesIO(block[1:-1]), [], []
    while first := stream.read(1):
        kind, more, low = first[0] >> 6, first[0] >> 4 & 3, first[0] & 15
        assert kind != 2, "Some readers misread a step from the last grey."
        greys.append(stream.read(1)[0] if kind == 1 else 85 * kind)
        lengths.append(16 * int.from_bytes(stream.read(more)) + low)
    return np.repeat(np.array(greys, np.uint8), lengths)


def read_goo(path):
    data = path.read_bytes()

    def at(offset, kind, count=None):
        values = np.frombuffer(data, ">" + kind, count or 1, offset).tolist()
        return values if count else values[0]

    def preview(offset, side):
        assert data[offset + 2 * side * side :][:2] == b"\r\n"
        packed = np.reshape(at(offset, "u2", side * side), (side, side))
        return np.dstack([packed // 2048 * 8, packed // 32 % 64 * 4, packed % 32 * 8])

    assert data[:12] == b"V3.0" + MAGIC and at(195470, "u4") == 195477
    across, down = at(195314, "u2", 2)
    layers, start = [], 195477
    for _ in range(at(195310, "u4")):
        end = start + 70 + at(start + 66, "u4")
        assert data[start + 64 : start + 66] == data[end : end + 2] == b"\r\n"
        layers.append(
            SimpleNamespace(
                pause=(at(start, "u2"), at(start + 2, "f4")),
                top=at(start + 6, "f4"),
                exposure=at(start + 10, "f4"),
                waits=at(start + 14, "f4", 4),
                moves=at(start + 30, "f4", 8),
                light=at(start + 62, "u2"),
                pixels=decoded(data[start + 70 : end]).reshape(down, across),
            )
        )
        start = end + 2
    assert data[start:] == bytes(3) + MAGIC
    return SimpleNamespace(
        texts=[data[offset : offset + 24].rstrip(b"\0").decode("ascii") for offset in (12, 68, 92, 124)],
        antialias=at(188, "u2", 3),
        previews=[preview(194, 116), preview(27108, 290)],
        mirrors=at(195318, "u1", 2),
        size=at(195320, "f4", 3),
        layer_height=at(195332, "f4"),
        exposures=[at(195336, "f4"), at(195369, "f4")],
        switches=[at(195340, "u1"), at(195445, "u1"), at(195474, "u1")],
        waits=at(195341, "f4", 7),
        counts=[at(195373, "u4"), at(195475, "u2")],
        moves=at(195377, "f4", 16),
        light=at(195441, "u2", 2),
        seconds=at(195446, "u4"),
        volume=at(195450, "f4"),
        layers=layers,
        masks=[layer.pixels for layer in layers],
    )


def read_sl1(path):
    with zipfile.ZipFile(path) as archive:
        config, profile = (
            dict(line.split(" = ", 1) for line in archive.read(name).decode().splitlines())
            for name in ("config.ini", "prusaslicer.ini")
        )
        images = {
            name: Image.open(io.BytesIO(archive.read(name)))
            for name in sorted(archive.namelist())
            if name.endswith(".png")
        }
    layers = {name: image for name, image in images.items() if name.startswith(config["jobDir"])}
    assert list(layers) == [f"{config['jobDir']}{number:05}.png" for number in range(len(layers))]
    assert {image.mode for image in layers.values()} == {"L"}
    assert int(config["numFast"]) + int(config["numSlow"]) == len(layers)
    return SimpleNamespace(
        config=config,
        profile=profile,
        thumbnails={name: image for name, image in images.items() if name not in layers},
        masks=[np.asarray(image) for image in layers.values()],
    )


def read_masks(path):
    if path.suffix == ".ctb" or path.suffix.startswith((".pw", ".pm")):
        return list((read_ctb if path.suffix == ".ctb" else read_anycubic)(path).pictures())
    return (read_goo if path.suffix in (".goo", ".prz") else read_sl1)(path).masks

"""No packaged reader of this format was found, so the two here follow its description."""

import io
import struct

import numpy as np
import pytest

from app.writers import ExportOptions, export
from tests.app.parts import prism, rectangle
from tests.app.writers.bracket import RINGS, canonical


def read(path):
    """The header, and for each height its (direction, points)."""
    head, body = path.read_bytes().split(b"$$HEADEREND", 1)
    header = dict(line.removeprefix("$$").partition("/")[::2] for line in head.decode("ascii").splitlines())
    layers = {}
    for command, values in binary_commands(body) if "BINARY" in header else text_commands(body):
        if command == "LAYER":
            polylines = layers[values[0]] = []
        else:
            _, direction, count, *numbers = values
            polylines.append((direction, np.reshape(numbers, (int(count), 2)) * float(header["UNITS"])))
    return header, layers


def text_commands(body):
    first, *lines, last = body.decode("ascii").split()
    assert (first, last) == ("$$GEOMETRYSTART", "$$GEOMETRYEND")
    for line in lines:
        command, values = line.removeprefix("$$").split("/")
        yield command, [float(value) for value in values.split(",")]


def binary_commands(body):
    stream = io.BytesIO(body)

    def take(layout):
        return struct.unpack(layout, stream.read(struct.calcsize(layout)))

    while stream.tell() < len(body):
        if {127: "LAYER", 130: "POLYLINE"}[take("<H")[0]] == "LAYER":
            yield "LAYER", take("<f")
        else:
            start = take("<3i")
            yield "POLYLINE", [*start, *take(f"<{2 * start[2]}f")]


@pytest.mark.parametrize(("key", "encoding"), [("cli", "ASCII"), ("cli-binary", "BINARY")])
def test_layers_read_back(stack, tmp_path, key, encoding):
    result = export(stack, tmp_path / "part.cli", ExportOptions(format=key, layers=range(1, 4)))
    header, layers = read(result.path)
    assert encoding in header
    assert (header["VERSION"], header["LAYERS"]) == ("200", "3")
    assert [float(value) for value in header["DIMENSION"].split(",")] == [100, -40, 1, 130, -20, 4]
    assert list(layers) == [2, 3, 4]
    for polylines, rings in zip(layers.values(), RINGS[1:], strict=True):
        assert canonical(points[:-1] for _, points in polylines) == canonical(rings)
        for direction, points in polylines:
            (x, y), (next_x, next_y) = points[:-1].T, points[1:].T
            assert (points[0] == points[-1]).all()
            assert direction == (np.sum(x * next_y - y * next_x) > 0)
    assert result.warnings == ()


def test_binary_says_when_its_numbers_are_too_coarse(sliced, tmp_path):
    stack = sliced(prism(rectangle(1e6, 0, 1e6 + 1, 1), 0, 1))
    assert "0.062 mm" in export(stack, tmp_path / "far.cli", ExportOptions(format="cli-binary")).warnings[0]
    assert export(stack, tmp_path / "far.cli").warnings == ()

"""Readers of Anycubic's files and .ctb, from the formats' descriptions. They import nothing of the product.

Each also checks that the blocks lie end to end, and that what is unused is zero.
"""

import io
from types import SimpleNamespace

import numpy as np


class _Bytes:
    def __init__(self, path):
        self.data = path.read_bytes()

    def many(self, offset, kind, count):
        return np.frombuffer(self.data, "<" + kind, count, offset).tolist()

    def one(self, offset, kind="u4"):
        return self.many(offset, kind, 1)[0]

    def text(self, offset, room):
        return self.data[offset : offset + room].rstrip(b"\0").decode("ascii")

    def is_zero(self, offset, count):
        return self.data[offset : offset + count] == bytes(count)


def anycubic_pixels(runs):
    stream, greys, lengths = iter(runs), [], []
    for byte in stream:
        level, length = divmod(byte, 16)
        greys.append(17 * level)
        lengths.append(256 * length + next(stream) if level in (0, 15) else length)
    assert all(lengths)
    return np.repeat(np.array(greys, np.uint8), lengths)


def read_anycubic(path):
    file = _Bytes(path)
    version, blocks, header, zero, preview, greys, index, extra = file.many(12, "u4", 8)
    assert (file.text(0, 12), zero) == ("ANYCUBIC", 0)
    assert (version, blocks, header, file.one(header + 12)) in ((515, 5, 48, 80), (516, 8, 52, 84))
    assert [file.text(at, 12) for at in (header, preview, index)] == ["HEADER", "PREVIEW", "LAYERDEF"]
    assert file.many(preview + 12, "u4", 4) == [75292, 224, ord("x"), 168]
    assert [file.one(greys + at) for at in (0, 4, 24)] == [0, 16, 0]
    at, count = header + 16, file.one(index + 16)
    assert (preview, greys, index) == (at + file.one(header + 12), preview + 75292, greys + 28)
    assert file.one(index + 12) == 4 + 32 * count and file.is_zero(at + 76, 4)
    end, later = index + 20 + 32 * count, {}
    if version == 516:
        machine = file.one(44)
        assert (extra, file.text(extra, 12), file.one(extra + 12)) == (end, "EXTRA", 24)
        assert (machine, file.text(machine, 12), file.one(machine + 12)) == (end + 72, "MACHINE", 156)
        assert file.one(extra + 16) == file.one(extra + 44) == 2 and file.text(machine + 112, 16) == "pw0Img"
        assert file.many(machine + 128, "u4", 2) + file.many(machine + 148, "u4", 2) == [16, 7, 516, 6506241]
        later = {
            "uses_stages": file.one(at + 80),
            "stages": [file.many(extra + offset, "f4", 6) for offset in (20, 48)],
            "name": file.text(machine + 16, 96),
            "size": file.many(machine + 136, "f4", 3),
        }
        end = machine + 156
    assert file.one(header - 4) == end and (version == 516 or extra == 0)
    across, down = file.many(at + 44, "u4", 2)
    layers = []
    for row in range(index + 20, index + 20 + 32 * count, 32):
        assert file.one(row) == end and file.is_zero(row + 28, 4)
        runs = file.data[end : (end := end + file.one(row + 4))]
        figures = dict(
            zip(("lift", "speed", "exposure", "thickness"), file.many(row + 8, "f4", 4), strict=True)
        )
        layers.append(SimpleNamespace(runs=runs, lit=file.one(row + 24), **figures))
    assert end == len(file.data)
    packed = np.reshape(file.many(preview + 28, "u2", 224 * 168), (168, 224))
    return SimpleNamespace(
        version=version,
        pixel=file.one(at, "f4"),
        layer_height=file.one(at + 4, "f4"),
        exposures=[file.one(at + 8, "f4"), file.one(at + 16, "f4")],
        wait=file.one(at + 12, "f4"),
        counts=[file.one(at + 20, "f4"), file.one(at + 72)],
        moves=file.many(at + 24, "f4", 3),
        resin=[file.one(at + 36, "f4"), *file.many(at + 52, "f4", 2), file.text(at + 60, 4)],
        antialias=file.one(at + 40),
        per_layer=file.one(at + 64),
        seconds=file.one(at + 68),
        greys=file.many(greys + 8, "u1", 16),
        previews=[np.dstack([packed // 2048 * 8, packed // 32 % 64 * 4, packed % 32 * 8])],
        layers=layers,
        pictures=lambda: (anycubic_pixels(one.runs).reshape(down, across) for one in layers),
        **later,
    )


def unscrambled(runs, seed, layer):
    step = (0x2D83CDAC * seed + 0xD8A83423) % 2**32
    words = ((0x1E1530CD * layer + 0xEC3D47CD + k) * step % 2**32 for k in range(len(runs)))
    key = (byte for word in words for byte in word.to_bytes(4, "little"))
    return bytes(byte ^ next(key) for byte in runs) if seed else runs


def ctb_pixels(runs):
    stream, greys, lengths = io.BytesIO(runs), [], []
    while first := stream.read(1):
        is_run, level = divmod(first[0], 128)
        length = 1
        if is_run:
            lead = stream.read(1)
            further = f"{lead[0]:08b}".index("0")
            length = int.from_bytes(lead + stream.read(further)) % 2 ** (7 + 7 * further)
        greys.append(level and 2 * level + 1)
        lengths.append(length)
    return np.repeat(np.array(greys, np.uint8), lengths)


def _ctb_preview(file, at):
    """The picture, and where it ends."""
    width, height, start, length = file.many(at, "u4", 4)
    assert start == at + 32 and file.is_zero(at + 16, 16)
    words, colours = iter(file.many(start, "u2", length // 2)), []
    for word in words:
        copies = 1 + (next(words) % 4096 if word & 32 else 0)
        colours += [(word // 2048 * 8, word // 64 % 32 * 8, word % 32 * 8)] * copies
    return np.reshape(colours, (height, width, 3)), start + length


def read_ctb(path):
    file = _Bytes(path)
    assert file.many(0, "u4", 2) == [0x12FD0086, 3] and file.is_zero(20, 8)
    bottom_layers, across, down, large, index, count, small, seconds, mirrored = file.many(48, "u4", 9)
    moves, seed, more = file.one(84), file.one(100), file.one(104)
    assert (large, file.one(88), file.one(92), file.one(108), more) == (112, 60, 1, 76, moves + 60)
    previews, ends = zip(*(_ctb_preview(file, at) for at in (large, small)), strict=True)
    name, name_length, mode, minutes, antialias, software = file.many(more + 28, "u4", 6)
    assert (*ends, more + 76, name + name_length) == (small, moves, name, index)
    assert file.one(moves + 40) == bottom_layers and file.is_zero(moves + 44, 16)
    assert file.is_zero(more, 28) and file.is_zero(more + 52, 24)
    end, layers = index + 36 * count, []
    for number in range(count):
        row = index + 36 * number
        start, length, *rest = file.many(row + 12, "u4", 6)
        assert (start, rest, file.one(end + 36)) == (end + 84, [0, 84, 0, 0], 84 + length)
        assert file.data[end : end + 36] == file.data[row : row + 36]
        figures = dict(zip(("top", "exposure", "light_off"), file.many(row, "f4", 3), strict=True))
        stored = file.data[start : start + length]
        layers.append(SimpleNamespace(stored=stored, moves=file.many(end + 40, "f4", 11), **figures))
        end = start + length
    assert end == len(file.data)
    return SimpleNamespace(
        size=file.many(8, "f4", 3),
        heights=file.many(28, "f4", 2),
        exposures=file.many(36, "f4", 2),
        light_off=[file.one(44, "f4"), *file.many(moves + 32, "f4", 2)],
        bottom_layers=bottom_layers,
        seconds=seconds,
        mirrored=mirrored,
        light=file.many(96, "u2", 2),
        moves=file.many(moves, "f4", 5),
        resin=file.many(moves + 20, "f4", 3),
        name=file.text(name, name_length),
        mode=mode,
        minutes=minutes,
        antialias=antialias,
        software=software,
        seed=seed,
        previews=previews,
        layers=layers,
        pictures=lambda: (
            ctb_pixels(unscrambled(one.stored, seed, number)).reshape(down, across)
            for number, one in enumerate(layers)
        ),
    )

"""The run codes, against the formats' test vectors and a coder that goes one run at a time."""

import random

import numpy as np
import pytest

from gpu_pipeline import InputError
from gpu_pipeline.cpu.masks.run_decoding import decoded_runs
from gpu_pipeline.model import stored_masks


def decoded(code, layers, pixels, first=0):
    arrays = [np.frombuffer(layer, np.uint8) for layer in layers]
    runs = decoded_runs(code, arrays, pixels, first, stored_masks.MAX_RUNS)
    return list(zip(runs.lengths.tolist(), runs.greys.tolist(), strict=True))


@pytest.mark.parametrize(
    ("code", "text", "runs"),
    [
        ("elegoo", "05 DC 12 41 80 28 01 38", [(5, 0), (300, 255), (1, 128), (5000, 0)]),
        ("elegoo", "30 03 F4 80", [(1620 * 2560, 0)]),
        ("elegoo", "83 92 07 A4 41 10 B1 FF", [(1, 3), (7, 5), (1, 1), (1, 16), (255, 15)]),
        ("anycubic", "00 05 F1 2C 81 0F FF 03 89", [(5, 0), (300, 255), (1, 136), (4095, 0), (905, 0)]),
        ("chitubox", "80 05 FF 81 2C 40 80 93 88", [(5, 0), (300, 255), (1, 129), (5000, 0)]),
        ("chitubox", "80 E0 3F 48 00", [(1620 * 2560, 0)]),
    ],
)
def test_vectors(code, text, runs):
    assert decoded(code, [bytes.fromhex(text)] * 3, sum(length for length, _ in runs)) == runs * 3


def elegoo(chance, most, last):
    length, grey = min(1 << chance.randrange(28), most), chance.choice([0, 255, chance.randrange(256)])
    if chance.random() < 0.4 and length < 256:
        grey = min(max(last + chance.randint(-15, 15), 0), 255)
        head = 0x80 | 32 * (grey < last) | abs(grey - last)
        return length, grey, bytes([head] if length == 1 else [head | 16, length])
    kind, count = {0: 0, 255: 3}.get(grey, 1), ((length >> 4).bit_length() + 7) // 8
    head = [64 * kind + 16 * count + length % 16, *[grey] * (kind == 1)]
    return length, grey, bytes(head) + (length >> 4).to_bytes(count)


def anycubic(chance, most, _):
    level = chance.choice([0, 15, chance.randrange(16)])
    bits = 12 if level in (0, 15) else 4
    length = min(chance.randrange(1, 1 << bits), most)
    return length, 17 * level, (level << bits | length).to_bytes(bits // 8 + 1)


def chitubox(chance, most, _):
    length, level = min(1 << chance.randrange(28), most), chance.randrange(128)
    count = (length.bit_length() + 6) // 7
    number = (length | [0, 0x8000, 0xC00000, 0xE0000000][count - 1]).to_bytes(count)
    return length, level and 2 * level + 1, bytes([level]) if length == 1 else bytes([128 + level]) + number


@pytest.mark.parametrize(("coder", "pixels"), [(elegoo, 1 << 32), (anycubic, 1 << 19), (chitubox, 1 << 32)])
def test_random_layers(coder, pixels):
    chance, layers, runs = random.Random(pixels), [], []
    for _ in range(12):
        left, grey, layer = pixels, 0, b""
        while left:
            length, grey, token = coder(chance, left, grey)
            left, layer = left - length, layer + token
            runs.append((length, grey))
        layers.append(layer)
    assert decoded(coder.__name__, layers, pixels) == runs


@pytest.mark.parametrize("size", [2, 3, 4, 5])
@pytest.mark.parametrize("before", [0, 1, 2])
def test_tokens_that_could_start_at_any_of_their_bytes(size, before):
    """A reader that entered these out of step would never find out."""
    head = 0x41 + 16 * (size - 2)
    length = 16 * int.from_bytes(bytes([head] * (size - 2))) + 1
    layer = b"\x01" * before + bytes([head] * size) * 999
    assert decoded("elegoo", [layer], before + 999 * length) == [(1, 0)] * before + [(length, head)] * 999


def test_only_anycubic_may_have_bytes_after_the_last_pixel():
    assert decoded("anycubic", [b"\x00\x09\x81\x85\xf0", b"\xf0\x0a\x00"], 10) == [
        (9, 0),
        (1, 136),
        (10, 255),
    ]
    with pytest.raises(
        InputError, match="Layer 1 is damaged: its runs have 11 pixels, and the screen has 10"
    ):
        decoded("elegoo", [b"\x0a\x01"], 10)


@pytest.mark.parametrize(
    ("code", "whole"), [("elegoo", b"\x50\x80\x10"), ("anycubic", b"\xf1\x00"), ("chitubox", b"\x85\x81\x00")]
)
def test_a_layer_that_is_cut_short_is_named_and_takes_nothing_from_the_next(code, whole):
    for length in range(len(whole)):
        with pytest.raises(InputError, match="Layer 42 is damaged: its runs have 0 pixels"):
            decoded(code, [whole, whole[:length], whole], 256, first=40)


def test_too_many_runs(monkeypatch):
    monkeypatch.setattr(stored_masks, "MAX_RUNS", 50)
    with pytest.raises(InputError, match="Layer 2 is past the limit of 50 runs"):
        decoded("chitubox", [b"\x80\x40", b"\x01" * 64], 64)

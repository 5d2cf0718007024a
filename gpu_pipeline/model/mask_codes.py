"""The codes in which runs are written, and what goes around a layer's coded runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.geometry.pixels import MOST_PIXELS
from gpu_pipeline.model import deflate


class CodedRuns(NamedTuple):
    body: NDArray[np.uint8]
    lit: int
    """The sum of all pixels."""
    lit_pixels: int
    check: int
    """The sum of each run's share in the code's checksum."""


@dataclass(frozen=True)
class Code:
    name: str
    most_run_bits: int
    """The most bits for each step of the outline, not counting `repeat`."""
    head: bytes = b""
    tail: Callable[[CodedRuns, int], bytes] = lambda *_: b""
    """Makes the closing bytes, from the coded runs and the number of pixels."""
    margin: int = 0
    """Black pixels before each row."""
    most_pixels: int = MOST_PIXELS
    grey_bits: int = 8
    repeat: tuple[int, int] = (1, 0)
    """In a code that splits long runs, each stretch of so many pixels takes so many more bits."""

    def most_bits(self, runs: Indices, pixels: int) -> Indices:
        length, bits = self.repeat
        return self.most_run_bits * runs + pixels // length * bits

    def framed(self, runs: CodedRuns, pixels: int) -> bytes:
        return b"".join((self.head, runs.body.data, self.tail(runs, pixels)))


def _adler(runs: CodedRuns, pixels: int) -> bytes:
    low, high = (1 + runs.lit) % deflate.ADLER_MODULUS, (pixels + runs.check) % deflate.ADLER_MODULUS
    return (high << 16 | low).to_bytes(4, "big")


CODES = {
    code.name: code
    for code in (
        Code("runs", 64),
        Code("elegoo", 40, b"\x55", lambda runs, _: bytes([255 - runs.check % 256]), most_pixels=1 << 28),
        Code(
            "zlib",
            30,
            deflate.HEADER,
            _adler,
            margin=1,
            repeat=(deflate.LONGEST_MATCH, deflate.BITS_PER_LONGEST_MATCH),
        ),
        # Grey is split too, every 15 pixels. But only the outline's pixels are grey, and each is a step.
        Code("anycubic", 17, grey_bits=4, repeat=(4095, 16)),
        Code("chitubox", 40, most_pixels=1 << 28, grey_bits=7),
    )
}

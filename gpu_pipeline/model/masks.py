"""A printer's screen, and one layer as its pixels."""

from dataclasses import dataclass, field
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.geometry.pixels import MOST_PIXELS
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.requirements import require_choice, require_finite, require_positive

_DIRECTIONS = {"+x": (1, 0), "-x": (-1, 0), "+y": (0, 1), "-y": (0, -1)}


@dataclass(frozen=True, kw_only=True)
class Screen:
    """An image as it is stored: rows from the top, each from the left. By default it is seen from above."""

    pixels: tuple[int, int]
    """The number of pixels across and down."""
    pitch: tuple[float, float]
    """A pixel's size in millimetres, across and down."""
    point: tuple[float, float] = (0.0, 0.0)
    """The model's X and Y at the `anchor`."""
    anchor: str = "centre"
    """centre, or corner for the top left one."""
    across: str = "+x"
    """The model's direction along a row: +x, -x, +y or -y."""
    down: str = "-y"
    """The model's direction from one row to the next."""
    grey_bits: int = 8
    """How many bits of a grey it shows: 8, 7 or 4. The levels are spread again from 0 to 255."""

    def __post_init__(self) -> None:
        if any(np.shape(pair) != (2,) for pair in (self.pixels, self.pitch, self.point)):
            raise InputError("A screen's pixels, pitch and point are two numbers each.")
        if not all(isinstance(side, Integral) and side > 0 for side in self.pixels):
            raise InputError(f"A screen's pixels must be whole numbers above zero, not {self.pixels}.")
        if int(self.pixels[0]) * int(self.pixels[1]) >= MOST_PIXELS:
            raise InputError(f"A screen must have fewer than {MOST_PIXELS:,} pixels.")
        for pitch, coordinate in zip(self.pitch, self.point, strict=True):
            require_positive("pitch", pitch)
            require_finite("point", coordinate)
        require_choice("anchor", self.anchor, ("centre", "corner"))
        require_choice("across", self.across, _DIRECTIONS)
        require_choice("down", self.down, _DIRECTIONS)
        if not (isinstance(self.grey_bits, Integral) and self.grey_bits in (8, 7, 4)):
            raise InputError(f"A screen's grey bits must be 8, 7 or 4, not {self.grey_bits}.")
        if self.across[1] == self.down[1]:
            raise InputError(f"A screen cannot have {self.across} across and {self.down} down.")

    @property
    def transform(self) -> NDArray[np.float64]:
        """The 3×3 matrix from the model's X and Y to pixels across and down from the top left corner."""
        matrix = np.eye(3)
        matrix[:2, :2] = (
            np.array([_DIRECTIONS[self.across], _DIRECTIONS[self.down]]) / np.c_[list(self.pitch)]
        )
        matrix[:2, 2] = np.divide(self.pixels, 2) * (self.anchor == "centre") - matrix[:2, :2] @ self.point
        return matrix


@dataclass(frozen=True)
class Mask:
    """One layer on a screen. White is material."""

    index: int
    """The layer's index in its stack."""
    code: str
    data: bytes = field(repr=False)
    """The pixels, in the form that `code` names.

    runs: a length and a grey for each run, as little-endian 32-bit numbers. Runs pass over row ends.
    elegoo: the byte 0x55, Elegoo's run bytes, and their checksum.
    anycubic: the run bytes of a Photon Workshop layer, in 16 greys.
    chitubox: those of a .ctb layer before they are scrambled, in 128 greys.
    zlib: a zlib stream of the rows, each after a zero byte, as an 8-bit grey PNG holds them.
    """
    area: float
    """What is lit, in mm². A grey pixel counts by its share of white."""
    source: str
    """gpu or cpu."""
    reason: str | None
    """Why the CPU made it, if the GPU was asked to."""
    lit_pixels: int
    """How many pixels are not black."""

    @property
    def runs(self) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
        """The lengths and the greys, for the code runs."""
        if self.code != "runs":
            raise InputError(f"This mask is in the code {self.code}. Ask for runs to read its pixels.")
        pairs = np.frombuffer(self.data, "<u4")
        return pairs[::2], pairs[1::2].astype(np.uint8)

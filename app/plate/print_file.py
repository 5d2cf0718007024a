"""A printer's file that has been opened: its layers as pixels, and what it tells the printer."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline import toolkit


@dataclass(frozen=True, eq=False, kw_only=True)
class PrintFile:
    format: str
    """With its version, such as "Chitubox 3"."""
    printer: str
    """As the file names it. Empty if it does not."""
    pixels: tuple[int, int]
    """Along X and Y."""
    size: tuple[float, float, float]
    """The screen's millimetres along X and Y, and the height of the machine, or else of the print."""
    mirror_x: bool
    mirror_y: bool
    states_mirroring: bool = True
    """If not, that of all its format's printers is assumed."""
    settings: Mapping[str, float]
    """Those that it holds, named as in `PrintSettings`. The report's reference lists the others."""
    layer_exposures: tuple[float, float] | None
    """The least and the greatest, if the printer is told to use each layer's own settings."""
    seconds: float | None
    """Its writer's estimate."""
    preview: NDArray[np.uint8] | None = field(repr=False)
    """(height, width, 3)."""
    masks: toolkit.StoredMasks = field(repr=False)
    """The middle of the screen is at X = Y = 0."""
    file_bytes: int

"""What the union takes in: directed segments, layer by layer, made on the host or on the device."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.findings import Fallback
from gpu_pipeline.ragged import Indices

if TYPE_CHECKING:
    from gpu_pipeline.job import Job
    from gpu_pipeline.runtime.recording import Recording

Segments = NDArray[np.int32]
"""(n, 2, 2): the start and the end of each, on the grid."""

# The fill rule of an intersection, beside those that users choose from.
ABOVE_ONE = "above_one"


@dataclass(frozen=True, eq=False)
class Contour:
    """One layer's segments, with as many leaving each point as arriving."""

    segments: Segments
    repair: Fallback | None = None


class HostOutlines(Protocol):
    @property
    def offsets(self) -> Indices:
        """The running number of segments before each layer. An estimate will do."""

    def contours(self, layers: range) -> list[Contour]: ...


class DeviceOutlines(Protocol):
    @property
    def offsets(self) -> Indices:
        """The running number of segments before each layer. An estimate will do."""

    def most_layers(self, batch_segments: int) -> int:
        """In one batch."""

    def record(self, recording: Recording, layers: range) -> None:
        """Records the work that fills the `segments` array, in layer order, and sets its count."""


class Outlines(Protocol):
    @property
    def layer_count(self) -> int: ...

    def on_host(self, job: Job, layers: Indices) -> HostOutlines:
        """Only the given layers, numbered anew from zero."""

    def on_device(self, job: Job) -> DeviceOutlines: ...

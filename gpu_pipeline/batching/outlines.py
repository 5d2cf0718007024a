"""What the union takes in: directed segments, layer by layer, made on the host or on the device."""

from typing import Protocol

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.batching.job import Job
from gpu_pipeline.geometry.segments import Segments
from gpu_pipeline.runtime.recording import Recording


class HostOutlines(Protocol):
    @property
    def offsets(self) -> Indices:
        """The running number of segments before each layer. An estimate will do."""

    def contours(self, layers: range) -> list[Segments]:
        """Each with as many segments leaving every point as arriving."""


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

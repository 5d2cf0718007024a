"""What the union takes in: directed segments, layer by layer, made on the host or on the device."""

from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np

from gpu_pipeline.arrays.host_memory import pooled_empty
from gpu_pipeline.arrays.ragged import Indices, offsets_of, split_by_weight
from gpu_pipeline.arrays.threads import map_threads
from gpu_pipeline.batching.call import Call
from gpu_pipeline.geometry.rings import Segments
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.stages.common import SEGMENT_COUNT, SEGMENTS

_SEGMENTS_PER_TASK = 1 << 17


class HostOutlines(Protocol):
    @property
    def offsets(self) -> Indices:
        """The running number of segments before each layer. An estimate will do."""

    def contours(self, layers: range) -> list[Segments]:
        """Each with as many segments leaving every point as arriving."""


class DeviceOutlines(ABC):
    offsets: Indices
    """The running number of segments before each layer. An estimate will do."""

    def most_layers(self, batch_segments: int) -> int:
        """How many layers a batch of that many segments may have."""
        return len(self.offsets)

    @abstractmethod
    def record(self, recording: Recording, layers: range) -> None:
        """Records the work that fills the `segments` array, in layer order, and sets its count."""


class Outlines(Protocol):
    @property
    def layer_count(self) -> int: ...

    def on_host(self, call: Call, layers: Indices) -> HostOutlines:
        """The outlines of just the given layers, numbered anew from zero."""

    def on_device(self, call: Call) -> DeviceOutlines: ...


class HostFeed(DeviceOutlines):
    """Feeds the GPU union with contours that the CPU makes."""

    def __init__(self, call: Call, outlines: HostOutlines) -> None:
        self._call, self._outlines = call, outlines
        self.offsets = outlines.offsets
        self._last = range(0), np.empty(0, SEGMENTS.dtype)

    def record(self, recording: Recording, layers: range) -> None:
        # A batch is recorded again whenever its buffers had to grow.
        if self._last[0] != layers:
            with self._call.timed("cpu cut"):
                self._last = layers, self._records(layers)
        recording.set_count(SEGMENT_COUNT, len(self._last[1]))
        recording.upload(SEGMENTS, self._last[1])

    def _records(self, layers: range) -> np.ndarray:
        contours = self._outlines.contours(layers)
        offsets = offsets_of([len(contour) for contour in contours])
        records = pooled_empty((offsets[-1],), SEGMENTS.dtype)

        def fill(task: range) -> None:
            part = records[offsets[task.start] : offsets[task.stop]]
            segments = np.concatenate([contours[number] for number in task])
            for side, name in enumerate(("start", "end")):
                # As one 64-bit word, a point is copied several times faster.
                part[name].view(np.int64)[:] = segments[:, side].view(np.int64)
            part["layer"] = np.repeat(task, np.diff(offsets[task.start : task.stop + 1]))

        map_threads(fill, split_by_weight(offsets, _SEGMENTS_PER_TASK, len(contours)))
        return records

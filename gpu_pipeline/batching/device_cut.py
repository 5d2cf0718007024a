"""Feeds the GPU union with the cut of meshes that stay on the device."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.outlines import DeviceOutlines
from gpu_pipeline.cpu.cut import Amendments, segment_offsets
from gpu_pipeline.geometry.grid import Triple
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.runtime.errors import CorruptError, DeviceError, TooLargeError, UnfitError
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.stages import cut
from gpu_pipeline.stages.common import SEGMENT_COUNT

_TALLY_WORDS = 1 << 12
_MOST_TALLY_COPIES = 32
_MOST_BUNDLES_PER_SEGMENT = 4


class DeviceCut(DeviceOutlines):
    """Batches are sized from a survey, which finds the planes that cut each triangle.

    A cut that looks as if it will fit one batch has its survey in that batch, which saves a round trip.
    """

    def __init__(
        self,
        call: Call,
        meshes: Sequence[Mesh],
        shift: Triple,
        planes: NDArray[np.int32],
        guess: int | None,
        amendments: Amendments | None = None,
    ) -> None:
        """The device must hold the meshes, and serves only the newest cut. `guess` counts segments."""
        self._triangles = call.gpu.meshes.choose(meshes, planes)
        self._amendments = amendments or Amendments.none()
        triangle_bundles = -(-self._triangles // cut.BUNDLE)
        self._bundles = triangle_bundles + bool(amendments)
        self._resident = call.gpu.meshes.bindings
        self._copies = max(1, min(_TALLY_WORDS // len(planes), _MOST_TALLY_COPIES))
        self._parameters = dict(zip(("shift_x", "shift_y", "shift_z"), shift, strict=True))
        self._parameters.update(
            mesh_count=len(meshes),
            plane_count=len(planes),
            tally_copies=self._copies,
            triangle_bundles=triangle_bundles,
            bundle_count=self._bundles,
        )
        self._is_surveyed = False
        boundaries = np.arange(len(planes) + 1)
        self._bridge_offsets = np.searchsorted(self._amendments.bridge_layers, boundaries)
        self.offsets: Indices = boundaries * (guess or 0) // len(planes) + self._bridge_offsets
        if (
            guess is None
            or self.offsets[-1] > call.gpu.sizer.segments
            or len(planes) > self.most_layers(call.gpu.sizer.segments)
        ):
            try:
                call.gpu.submit(call, self._prepared(Recording(), range(0)))
            except TooLargeError as error:
                raise UnfitError("The budget for device memory is too small to slice with.") from error

    def most_layers(self, batch_segments: int) -> int:
        return max(1, _MOST_BUNDLES_PER_SEGMENT * batch_segments // self._bundles)

    def record(self, recording: Recording, layers: range) -> None:
        self._prepared(recording, layers)
        recording.set_count(cut.LAYER_BUNDLE_COUNT, len(layers) * self._bundles)
        allow = recording.expect if self._is_surveyed else recording.make_room
        allow(SEGMENT_COUNT, self.offsets[layers.stop] - self.offsets[layers.start])
        if amendments := self._amendments.within(layers.start, layers.stop):
            recording.set_count(cut.AMENDMENT_COUNT, len(amendments))
            recording.upload(cut.AMENDMENTS, self._records(amendments, layers.start))
        recording.run("cut", *(cut.AMENDED_KERNELS if amendments else cut.KERNELS))

    def _records(self, amendments: Amendments, first_layer: int) -> np.ndarray:
        records = np.zeros(len(amendments), cut.AMENDMENTS.dtype)
        bridges, changes = np.split(records, [len(amendments.bridges)])
        bridges["start"], bridges["end"] = amendments.bridges.swapaxes(0, 1)
        bridges["marked_layer"] = amendments.bridge_layers - first_layer | cut.FINISHED
        earlier = self._bridge_offsets[amendments.bridge_layers] - self._bridge_offsets[first_layer]
        bridges["number"] = np.arange(len(bridges)) - earlier
        marks = np.where(amendments.signs, cut.REVERSED, cut.DROPPED)
        changes["marked_layer"] = amendments.changed_layers - first_layer | marks
        changes["number"] = amendments.changed_triangles
        return records

    def _prepared(self, recording: Recording, layers: range) -> Recording:
        recording.resident = self._resident
        recording.set_parameters(cut.CUT, first_plane=layers.start, **self._parameters)
        recording.set_count(cut.TRIANGLE_COUNT, self._triangles)
        if not self._is_surveyed:
            recording.set_count(cut.TALLY_COUNT, self._copies * len(self.offsets))
            recording.run("cut", *cut.SURVEY)
            recording.download(cut.TALLIES, self._copies * len(self.offsets))
            recording.readers.append(partial(self._read_survey, layers))
        return recording

    def _read_survey(self, layers: range, outcome: Outcome) -> None:
        """The tallies say how many more triangles each plane cuts than the one below."""
        if layers and not outcome.counts.consistent:
            raise CorruptError
        changes = outcome.downloads[cut.TALLIES].reshape(self._copies, -1).sum(axis=0, dtype=np.int64)
        counts = np.cumsum(changes)
        if (
            not outcome.counts.consistent
            or counts[-1] != 0
            or counts.min() < 0
            or counts.max() > self._triangles
        ):
            raise DeviceError("The GPU failed a self-check while counting the cut's segments.")
        self.offsets, self._is_surveyed = segment_offsets(changes) + self._bridge_offsets, True
        if (
            layers
            and outcome.counts.first[SEGMENT_COUNT] != self.offsets[layers.stop] - self.offsets[layers.start]
        ):
            raise CorruptError

"""Brings finished rings back to the device, and makes segments of their edges."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gpu_pipeline.arrays.ragged import offsets_of
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.runtime.plan import Array, Count, Kernel
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.runtime.wgsl import Shader
from gpu_pipeline.stages.common import SEGMENT_COUNT, SEGMENTS, array_of

SOURCE_COUNT = Count("source_count")
RING_COUNT = Count("ring_count")
SOURCE_POINTS = array_of("vec2i", "source_points", SOURCE_COUNT)
SOURCE_RINGS = Array("source_rings", Shader(["stages/edges/records.wgsl"]).dtype("SourceRing"), RING_COUNT)
RING_OFFSETS = array_of("u32", "owner_offsets", RING_COUNT)
SOURCES = (SOURCE_COUNT, RING_COUNT, SOURCE_POINTS, SOURCE_RINGS, RING_OFFSETS)
"""What a kernel that includes rings.wgsl reads."""

KERNELS = (Kernel("stages/edges/emit.wgsl", SOURCE_COUNT, SOURCES, [SEGMENTS]),)


class DeviceEdges:
    def __init__(self, forward: Sequence[Rings], reversed_: Sequence[Rings]) -> None:
        self._sources = [*forward, *reversed_]
        self._directions = [1] * len(forward) + [-1] * len(reversed_)
        self.offsets = np.sum([rings.layer_point_offsets for rings in self._sources], axis=0)

    def most_layers(self, batch_segments: int) -> int:
        return len(self.offsets)

    def record(self, recording: Recording, layers: range) -> None:
        batches = [rings.layers(layers.start, layers.stop) for rings in self._sources]
        send_points(recording, batches)
        send_ring_table(recording, batches, self._directions)
        recording.set_count(SEGMENT_COUNT, recording.known[SOURCE_COUNT])
        recording.run("edges", *KERNELS)


def send_points(recording: Recording, sources: Sequence[Rings]) -> None:
    first = 0
    for rings in sources:
        recording.upload(SOURCE_POINTS, rings.points, first)
        first += len(rings.points)


def send_ring_table(recording: Recording, sources: Sequence[Rings], values: Sequence[ArrayLike]) -> None:
    """`values` has, for each source, one value for all its rings or one for each."""
    tables, first = [], 0
    for rings, value in zip(sources, values, strict=True):
        table = np.empty(len(rings.ring_layers), SOURCE_RINGS.dtype)
        table["first_point"], table["layer"], table["value"] = (
            rings.ring_offsets[:-1] + first,
            rings.ring_layers,
            value,
        )
        tables.append(table)
        first += len(rings.points)
    table, sizes = np.concatenate(tables), np.concatenate([np.diff(rings.ring_offsets) for rings in sources])
    order = np.argsort(table["layer"], kind="stable")
    recording.set_count(SOURCE_COUNT, first)
    recording.set_count(RING_COUNT, len(table))
    recording.upload(SOURCE_RINGS, table[order])
    recording.upload(RING_OFFSETS, offsets_of(sizes[order]).astype(np.uint32))

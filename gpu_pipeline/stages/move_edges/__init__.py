"""The outline of an offset: every edge moved along its normal, and joined to the next."""

from gpu_pipeline.geometry.offsetting import Offsetting
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.runtime.plan import Array, Count, Kernel, Parameters
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.runtime.scan import scan_plan
from gpu_pipeline.runtime.wgsl import Shader
from gpu_pipeline.stages.common import LAYERS, SEGMENT_COUNT, SEGMENTS, array_of
from gpu_pipeline.stages.edges import (
    RING_OFFSETS,
    SOURCE_COUNT,
    SOURCE_POINTS,
    SOURCE_RINGS,
    SOURCES,
    send_points,
    send_ring_table,
)

_RECORDS = Shader(["stages/move_edges/records.wgsl"])
# A first guess. Smooth outlines make about one, and sharp corners three or more.
_SEGMENTS_PER_POINT = 1.5

_OFFSET = Parameters("offset", _RECORDS.dtype("Offset"))
_DIRECTION_COUNT = Count("direction_count")
_DIRECTIONS = array_of("vec2i", "directions", _DIRECTION_COUNT)
_JOINS = Array("joins", _RECORDS.dtype("Join"), SOURCE_COUNT)
_JOIN_OFFSETS = array_of("u32", "join_offsets", SOURCE_COUNT)

KERNELS = (
    Kernel(
        "stages/move_edges/join.wgsl", SOURCE_COUNT, [*SOURCES, _OFFSET, _DIRECTIONS], [_JOINS, _JOIN_OFFSETS]
    ),
    *scan_plan(_JOIN_OFFSETS, SEGMENT_COUNT),
    Kernel("stages/move_edges/verify.wgsl", SOURCE_COUNT, [SOURCE_COUNT, _JOINS, _JOIN_OFFSETS], [LAYERS]),
    Kernel(
        "stages/move_edges/emit.wgsl",
        SEGMENT_COUNT,
        reads=[
            *(_OFFSET, SEGMENT_COUNT, SOURCE_COUNT, SOURCE_POINTS, SOURCE_RINGS, _DIRECTIONS, _JOINS),
            ("ring_offsets", RING_OFFSETS),
            ("owner_offsets", _JOIN_OFFSETS),
        ],
        writes=[SEGMENTS],
    ),
)


class DeviceOffset:
    def __init__(self, rings: Rings, offsetting: Offsetting) -> None:
        self._rings, self._offsetting = rings, offsetting
        self.offsets = (rings.layer_point_offsets * _SEGMENTS_PER_POINT).astype(int)

    def most_layers(self, batch_segments: int) -> int:
        return len(self.offsets)

    def record(self, recording: Recording, layers: range) -> None:
        batch, offsetting = self._rings.layers(layers.start, layers.stop), self._offsetting
        send_points(recording, [batch])
        send_ring_table(recording, [batch], [offsetting.radii[layers.start + batch.ring_layers]])
        recording.set_count(_DIRECTION_COUNT, len(offsetting.directions))
        recording.upload(_DIRECTIONS, offsetting.directions)
        recording.set_parameters(
            _OFFSET,
            direction_count=len(offsetting.directions),
            gentle_chord=offsetting.gentle_chord,
            mitred=offsetting.mitred,
        )
        recording.make_room(SEGMENT_COUNT, self.offsets[layers.stop] - self.offsets[layers.start])
        recording.run("move edges", *KERNELS)

"""The outlines in which planes cut a mesh."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, split_by_weight
from gpu_pipeline.arrays.threads import WORKERS, map_threads
from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.device_cut import DeviceCut
from gpu_pipeline.batching.device_survey import surveyed
from gpu_pipeline.batching.outlines import DeviceOutlines, HostOutlines
from gpu_pipeline.cpu.chains import has_length, is_closed
from gpu_pipeline.cpu.cut import Amendments, PlaneRanges, UncutLayers, cut_layers, cut_segments
from gpu_pipeline.cpu.gaps.bridging import Bridging, bridge
from gpu_pipeline.geometry.grid import GridMesh, Placing
from gpu_pipeline.geometry.rings import Segments
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.operations.grouping import Meshes
from gpu_pipeline.surface.openings import is_known_to_be_open

_SAMPLES = 1024
_GENEROSITY = 1.2

_FEWEST_SEGMENTS_PER_TASK, _MOST_SEGMENTS_PER_TASK = 1 << 15, 1 << 18
_LAYERS_PER_TASK = 256


@dataclass(frozen=True, eq=False)
class PlacedMeshes:
    """Meshes that are cut as one, and their way onto the grid."""

    meshes: Meshes
    placing: Placing

    @cached_property
    def rounded(self) -> GridMesh:
        """The meshes on the grid, made only when the CPU needs them. The device gets its copy directly."""
        mesh = Mesh.joined(self.meshes)
        return GridMesh(self.placing.rounded(mesh.vertices), mesh.faces, self.placing.grid)

    def raw_cut(self, planes: NDArray[np.int32], layer: int) -> NDArray[np.float64]:
        """One layer's segments before any union, in millimetres."""
        mesh, plane = self.rounded, planes[[layer]]
        segments = cut_segments(mesh, PlaneRanges.of(mesh, plane).triangles, plane)
        return mesh.grid.to_mm(segments[has_length(segments)])


class MeshOutlines:
    """A mesh's cuts. The amendments that close them are worked out only once a layer is found open."""

    def __init__(self, placed: PlacedMeshes, planes: NDArray[np.int32]) -> None:
        self.placed, self.planes = placed, planes
        self.bridging: Bridging | None = None

    @property
    def layer_count(self) -> int:
        return len(self.planes)

    def on_host(self, call: Call, layers: Indices) -> HostOutlines:
        return MeshContours(
            self.placed.rounded, self.planes, layers, lambda: self._bridged(call).amendments, call.cancel
        )

    def on_device(self, call: Call) -> DeviceOutlines:
        meshes = self.placed.meshes
        amendments = self._bridged(call).amendments if any(map(is_known_to_be_open, meshes)) else None
        return DeviceCut(
            call, meshes, self.placed.placing.shift, self.planes, self._guess_segments(), amendments
        )

    def close_gaps(self, call: Call) -> bool:
        return self.bridging is None and bool(self._bridged(call).amendments)

    def _bridged(self, call: Call) -> Bridging:
        if self.bridging is None:
            with call.timed("fallback"):
                self.bridging = bridge(
                    self.placed.meshes,
                    self.placed.placing,
                    self.planes,
                    call.settings,
                    call.cancel,
                    partial(surveyed, call),
                )
        return self.bridging

    def _guess_segments(self) -> int | None:
        """A generous count of the segments, from a sample of triangles. None for several meshes."""
        mesh, *others = self.placed.meshes
        up = self.placed.placing.grid.orientation[2]
        axis = next(axis for axis, factor in enumerate(up) if factor)
        if others or (height := mesh.bounds[1, axis] - mesh.bounds[0, axis]) == 0:
            return None
        corners = mesh.faces[:: len(mesh.faces) // _SAMPLES | 1].T.astype(np.intp, order="C")
        levels = mesh.vertices.ravel().take(3 * corners + axis)
        rise = (
            float(np.subtract(levels.max(axis=0), levels.min(axis=0), dtype=float).sum()) / corners.shape[1]
        )
        return int(_GENEROSITY * len(mesh.faces) * len(self.planes) * rise / height)


class MeshContours:
    def __init__(
        self,
        mesh: GridMesh,
        planes: NDArray[np.int32],
        layers: Indices,
        amendments: Callable[[], Amendments],
        cancel: CancelToken,
    ) -> None:
        """The closed cuts of the given layers, numbered anew. `amendments` is called only if one is open."""
        self._mesh, self._planes, self._layers = mesh, planes[layers], layers
        self._amendments, self._cancel = amendments, cancel
        self._ranges = PlaneRanges.of(mesh, self._planes)
        self.offsets = self._ranges.segment_offsets(len(layers))

    def uncut(self, runs: Sequence[range]) -> list[UncutLayers]:
        """For each of some runs of layers that follow each other."""
        nearby = self._ranges.within(range(runs[0].start, runs[-1].stop))
        return [UncutLayers.of(self._mesh, nearby, self._planes, run) for run in runs]

    def contours(self, layers: range) -> list[Segments]:
        nearby = self._ranges.within(layers)

        def cut(task: range) -> list[tuple[Segments, NDArray[np.int32] | None]]:
            self._cancel.raise_if_cancelled()
            cuts = cut_layers(self._mesh, nearby, self._planes, layers[task.start : task.stop])
            return [(segments, None if is_closed(segments) else triangles) for segments, triangles in cuts]

        offsets = self.offsets[layers.start : layers.stop + 1]
        share = np.clip(
            (offsets[-1] - offsets[0]) // WORKERS, _FEWEST_SEGMENTS_PER_TASK, _MOST_SEGMENTS_PER_TASK
        )
        results = map_threads(cut, split_by_weight(offsets, share, _LAYERS_PER_TASK))
        cuts = (one for result in results for one in result)
        return [
            segments if triangles is None else self._amendments().applied(layer, segments, triangles)
            for layer, (segments, triangles) in zip(self._layers[layers].tolist(), cuts, strict=True)
        ]

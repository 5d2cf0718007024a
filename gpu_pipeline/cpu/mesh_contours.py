"""Closed contours from a mesh on the CPU: cut, check, and amend what is open."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gpu_pipeline.arrays.ragged import Indices, split_by_weight
from gpu_pipeline.arrays.threads import WORKERS, map_threads
from gpu_pipeline.cpu.chains import is_closed
from gpu_pipeline.cpu.cut import PlaneRanges, cut_layers
from gpu_pipeline.geometry.amendments import Amendments
from gpu_pipeline.geometry.grid_mesh import GridMesh
from gpu_pipeline.geometry.segments import Segments
from gpu_pipeline.model.control import CancelToken

_FEWEST_SEGMENTS_PER_TASK, _MOST_SEGMENTS_PER_TASK = 1 << 15, 1 << 18
_LAYERS_PER_TASK = 256


class MeshContours:
    def __init__(
        self,
        mesh: GridMesh,
        planes: NDArray[np.int32],
        layers: Indices,
        amendments: Callable[[], Amendments],
        cancel: CancelToken,
    ) -> None:
        """Of the given layers, numbered anew. `amendments` is called only if one is open."""
        self._mesh, self._planes, self._layers = mesh, planes[layers], layers
        self._amendments, self._cancel = amendments, cancel
        self._ranges = PlaneRanges.of(mesh, self._planes)
        self.offsets = self._ranges.segment_offsets(len(layers))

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

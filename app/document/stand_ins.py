"""The ghost during a drag, made of coarse meshes, since the real ones take longer to sort than to slice."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from app.document.plate import Assembled, Placed
from app.mending import Mended
from gpu_pipeline import Assembly, CancelToken, Mesh
from viewer.budget import drawing_budget
from viewer.surface import Surface, coarse

_TRIANGLES_IN_ALL = 30_000
_LEAST_TRIANGLES = 200


class StandIns:
    def __init__(self) -> None:
        self._coarse: WeakKeyDictionary[Mended, tuple[int, Mesh | Assembly]] = WeakKeyDictionary()

    def surface(
        self,
        plate: tuple[Placed, ...],
        assembled: Assembled,
        transform: NDArray[np.float64],
        cancel: CancelToken,
    ) -> Surface:
        share = _TRIANGLES_IN_ALL / sum(placed.source.triangles for placed in plate)
        bodies: list[Mesh | Assembly] = []
        negatives: list[Mesh | Assembly] = []
        for placed, mended in zip(plate, assembled.mended, strict=True):
            most = max(int(share * placed.source.triangles), _LEAST_TRIANGLES)
            if self._coarse.get(mended, (None,))[0] != most:
                self._coarse[mended] = most, coarse(mended.solid, most, cancel)
            moved = self._coarse[mended][1].transformed(placed.matrix)
            (negatives if placed.part.negative else bodies).append(moved)
        surface = Surface.of(Assembly(bodies, negatives), transform, drawing_budget(), cancel)
        boxes = [assembled.boxes[placed.part.key] for placed in plate if not placed.part.negative]
        corners = np.concatenate(boxes) @ transform[:3, :3].T + transform[:3, 3]
        return replace(surface, bounds=np.array([corners.min(axis=0), corners.max(axis=0)]))

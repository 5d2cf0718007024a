"""Makes the surface that is shown during a drag, of pieces that outlast it."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from app.mending import Mended
from app.plate.assembling import Assembled
from app.plate.part import Placed
from gpu_pipeline import Assembly, CancelToken, Mesh
from viewer.scene.surface import MovingPart, MovingSurface, Surface, drawing_budget


class Ghosts:
    def __init__(self) -> None:
        self._of_held: WeakKeyDictionary[Mended, Surface] = WeakKeyDictionary()
        self._of_others: dict[bool, tuple[list[tuple[Placed, Mended]], Surface]] = {}

    def surface(
        self,
        assembled: Assembled,
        held_key: int,
        transform: NDArray[np.float64],
        cancel: CancelToken,
    ) -> MovingSurface:
        plate, pieces = assembled.plate, []
        others: dict[bool, list[tuple[Placed, Mended]]] = {False: [], True: []}
        for placed, mended in zip(plate, assembled.mended, strict=True):
            if held_key not in (placed.part.key, placed.part.owner):
                others[placed.part.negative].append((placed, mended))
                continue
            if mended not in self._of_held:
                self._of_held[mended] = _draft_of(mended.solid, cancel)
            pieces.append(MovingPart(self._of_held[mended], transform @ placed.matrix, placed.part.negative))
        for is_negative, group in others.items():
            if group and self._of_others.get(is_negative, (None,))[0] != group:
                solid = Assembly([assembled.solids[placed.part.key] for placed, _ in group])
                self._of_others[is_negative] = group, _draft_of(solid, cancel)
            if group:
                pieces.append(MovingPart(self._of_others[is_negative][1], transform, is_negative))
        boxes = [assembled.boxes[placed.part.key] for placed in plate if not placed.part.negative]
        corners = np.concatenate(boxes) @ transform[:3, :3].T + transform[:3, 3]
        return MovingSurface(np.array([corners.min(axis=0), corners.max(axis=0)]), pieces)

    def let_go(self) -> None:
        """The others would keep models alive that have been removed."""
        self._of_others = {}


def _draft_of(solid: Mesh | Assembly, cancel: CancelToken) -> Surface:
    budget = drawing_budget()
    return Surface.of(solid, np.eye(4), replace(budget, full=budget.draft), cancel)

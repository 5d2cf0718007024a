"""Finds a place on a printer's screen for each model.

Plain rows of boxes are tried first, since they are easy to read and to clean. Then come the real footprints,
then quarter turns, and only then a narrower gap.
"""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import shapely
from shapely import Geometry

from app.arranging.footprints import shadow_of
from app.packing.packer import Outline, Position, SheetPacker, moved
from app.packing.turning import best_turn, fits
from app.plate import placing
from app.plate.placing import GAP_MM, Array
from app.plate.selection import Unit
from app.progress import step_of
from gpu_pipeline import CancelToken, Progress

Spots = dict[int, tuple[float, Array]]
"""By number: the degrees that a model is spun by, and then the lower corner of its box."""

# In mm: the gap between models, and the margin along the screen's edges.
_SPACINGS = ((GAP_MM, 2.0), (2.0, 1.0), (1.0, 0.0))
_ROW_WIDTHS_TRIED = 48


def pack(
    units: Sequence[Unit],
    growths: Sequence[float],
    closed: Collection[int],
    axis: str,
    screen: Array,
    progress: Progress | None,
    cancel: CancelToken,
) -> Spots:
    """The corners are measured from the middle of the screen. Models that have no room are left out.

    `growths` are kept free around each model. None goes into a hole of a part whose key is in `closed`.
    """
    models, best, most = _Models(units, growths, closed, axis, cancel), Spots(), 0.0
    for number, (gap, margin) in enumerate(_SPACINGS):
        room = screen - 2 * margin
        if spots := _in_rows(models.sizes, room, gap):
            return spots
        for turns in (False, True):
            its_progress = step_of(progress, 2 * number + turns, 2 * len(_SPACINGS))
            spots = models.nested(room, gap, turns, its_progress)
            if len(spots) == len(units):
                return spots
            if (area := round(sum(models.shadows[one].area for one in spots), 6)) > most:
                best, most = spots, area
    return best


def _in_rows(sizes: Array, room: Array, gap: float) -> Spots | None:
    """The deepest first, in rows of that width which leaves most of the room free around them."""
    order, tries = np.argsort(-sizes[:, 1].round(6), kind="stable").tolist(), []
    for width in np.linspace(min(sizes[:, 0].max(), room[0]), room[0] + 1e-7, _ROW_WIDTHS_TRIED):
        corners, x, y, top = np.empty_like(sizes), 0.0, 0.0, 0.0
        for number in order:
            if x and x + sizes[number, 0] > width:
                x, y = 0.0, top + gap
            corners[number] = x, y
            x, top = x + sizes[number, 0] + gap, max(top, y + sizes[number, 1])
        tries.append((corners, (corners + sizes).max(axis=0)))
    corners, whole = min(tries, key=lambda one: (one[1] / room).max().round(9))
    return (
        {number: (0.0, one - whole / 2) for number, one in enumerate(corners)} if fits(whole, room) else None
    )


class _Models:
    def __init__(
        self,
        units: Sequence[Unit],
        growths: Sequence[float],
        closed: Collection[int],
        axis: str,
        cancel: CancelToken,
    ) -> None:
        self._units, self._growths, self._axis, self._cancel = units, growths, axis, cancel
        self._closed = closed
        boxes = np.array([placing.box_around(unit, axis)[:, :2] for unit in units])
        self.sizes: Array = np.ptp(boxes, axis=1) + 2 * np.array(growths)[:, None]

    @cached_property
    def shadows(self) -> list[Geometry]:
        """Each model's shadow, with its box at the origin. Copies share the work."""
        known: dict[object, Geometry] = {}
        shadows = []
        for unit, growth in zip(self._units, self._growths, strict=True):
            own = []
            for placed in unit:
                if (pose := (placed.source, placed.matrix[:3, :3].tobytes())) not in known:
                    known[pose] = _at_origin(shadow_of(placed, self._axis, self._cancel))
                own.append(moved(known[pose], 0, placing.box_of(placed, self._axis)[0, :2]))
            whole = shapely.union_all(own) if own[1:] else known[pose]
            if any(placed.part.key in self._closed for placed in unit):
                whole = Outline(whole).filled
            shadows.append(_at_origin(whole.buffer(growth) if growth else whole))
        return shadows

    def nested(self, room: Array, gap: float, turns: bool, progress: Progress) -> Spots:
        numbers: dict[Outline, tuple[int, float]] = {}
        for number, shadow in enumerate(self.shadows):
            degrees, size = 0.0, np.array(shadow.bounds[2:])
            if turns and not fits(size, room):
                degrees, size = (90.0, size[::-1]) if fits(size[::-1], room) else best_turn(shadow, room)
            if fits(size, room):
                numbers[Outline(_at_origin(moved(shadow, degrees, np.zeros(2))))] = number, degrees
        packer = SheetPacker(list(numbers), room, gap, progress, self._cancel, turns=turns)
        positions: dict[Outline, Position] = next(packer.sheets(), {})
        boxes = np.array([moved(one.body, *position).bounds for one, position in positions.items()]).reshape(
            -1, 4
        )
        middle = (boxes[:, :2].min(axis=0, initial=np.inf) + boxes[:, 2:].max(axis=0, initial=0)) / 2
        return {
            numbers[one][0]: ((numbers[one][1] + position.turn) % 360, box[:2] - middle)
            for (one, position), box in zip(positions.items(), boxes, strict=True)
        }


def _at_origin(shape: Geometry) -> Geometry:
    return moved(shape, 0, -np.array(shape.bounds[:2]))

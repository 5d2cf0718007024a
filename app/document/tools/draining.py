"""Holes placed by hand, and the cures of single traps and cups. Each is a step of undo."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.document.base.notices import Notice, Notices
from app.document.edits.editing import Editor
from app.document.results.slicing import Result, Slicing
from app.plate.drain_marks import Mouth, direction_under, owner_of, point_under
from app.plate.part import Placed
from app.plate.placing import Array
from app.problems import ProblemTable
from gpu_pipeline import LayerStack
from viewer.picking import encloses
from viewer.problem_paint import ProblemPaint

_AUTOMATIC = "That hole was placed by Drain holes. Set that to None to place all holes yourself."
_USUAL_DIAMETER = 3.0


class Draining:
    """Points and directions are in the coordinates of the layers."""

    def __init__(self, edit: Editor, slicing: Slicing, notices: Notices) -> None:
        self._edit, self._slicing, self._notices = edit, slicing, notices
        self.diameter = _USUAL_DIAMETER
        """Of the next hole."""

    @property
    def counts(self) -> tuple[int, int]:
        """Of the holes and the cures of the bodies that are shown."""
        bodies = self._edit.project.bodies
        return sum(len(part.holes) for part in bodies), sum(len(part.cures) for part in bodies)

    def drill(self, result: Result, placed: Placed, point: Array, inward: Array) -> None:
        to_file = np.linalg.inv(result.stack.transform @ placed.matrix)
        hole = point_under(to_file, point), direction_under(to_file, inward), self.diameter
        self._change("Drill a hole", placed, "holes", lambda holes: (*holes, hole))

    def remove(self, result: Result, hole: Mouth) -> None:
        """A hole that a cure made takes the cure along."""
        request, at = result.request, hole.position
        owner = at is not None and owner_of(hole.source, at, request.settings, request.plate)
        if not owner:
            self._notices.show("holes", Notice("info", _AUTOMATIC))
            return
        placed, own = owner
        unwanted = getattr(placed.part, hole.source)[own]
        self._change(
            "Remove a hole", placed, hole.source, lambda marks: tuple(one for one in marks if one != unwanted)
        )

    def cure(self, point: Array, action: str) -> None:
        """Of the trap or cup that holds the point. It goes with the smallest body whose box holds it."""
        if (result := self._slicing.result) is None:
            return
        on_plate = np.array(point_under(np.linalg.inv(result.stack.transform), point))

        def unlikeliness(placed: Placed) -> tuple[float, float]:
            box = result.boxes[placed.part.key]
            return float(np.linalg.norm(np.clip(on_plate, *box) - on_plate)), float(
                np.ptp(box, axis=0).prod()
            )

        placed = min((one for one in result.request.plate if not one.part.negative), key=unlikeliness)
        cure = point_under(np.linalg.inv(placed.matrix), on_plate), action, self.diameter
        self._change(action.capitalize(), placed, "cures", lambda cures: tuple(dict.fromkeys((*cures, cure))))

    def clear(self) -> None:
        parts = (replace(part, holes=(), cures=()) for part in self._edit.project.bodies)
        self._edit.place("Remove holes and cures", *parts)

    def _change(self, label: str, drawn: Placed, field: str, changed: Callable[[Any], Any]) -> None:
        """The part may have changed since it was drawn, but marks are in its file's coordinates."""
        self._notices.dismiss("holes")
        for part in self._edit.project.bodies:
            if part.key == drawn.part.key:
                self._edit.place(label, replace(part, **{field: changed(getattr(part, field))}))


_MOST_LAYERS_TRIED = 17


def middle_of(table: ProblemTable, paint: ProblemPaint, row: int) -> NDArray[np.float64]:
    """Above or below its place, which is in its largest layer, and so often on its very floor."""
    place: NDArray[np.float64] = table.places[row]
    flagged, rows = next(region for region in paint.regions if row in region[1])
    tried = np.linspace(table.firsts[row], table.lasts[row], _MOST_LAYERS_TRIED).round().astype(int)
    layers = np.union1d(tried, table.worsts[row])
    inside = [layer for layer in layers.tolist() if _holds(flagged, layer, rows, row, place[:2])]
    return np.append(place[:2], flagged.z[inside[len(inside) // 2]]) if inside else place


def _holds(
    flagged: LayerStack, layer: int, rows: NDArray[np.int64], row: int, point: NDArray[np.float64]
) -> bool:
    """Whether an odd number of that row's rings in the layer enclose the point."""
    first, stop = flagged.layer_offsets[layer : layer + 2]
    offsets, own = flagged.ring_offsets, first + np.flatnonzero(rows[first:stop] == row)
    rings = (flagged.to_mm(flagged.points[offsets[ring] : offsets[ring + 1]]) for ring in own)
    return bool(sum(encloses(ring, tuple(point)) for ring in rings) % 2)


_SEALED = "The hollow part has no hole yet, so it would keep its liquid resin."


class SealedNotice:
    """For those who have not ticked the check for traps, which lists the cavity as a problem."""

    def __init__(self, edit: Editor, draining: Draining, notices: Notices) -> None:
        self._edit, self._draining, self._notices = edit, draining, notices
        self._told = False

    def update(self, result: Result | None) -> None:
        """A notice that was closed stays closed for as long as it is true."""
        project = self._edit.project
        is_attended_to = project.settings.drain or "traps" in project.checks.kinds
        is_sealed = bool(project.settings.hollow and result and _is_sealed(result)) and not is_attended_to
        if is_sealed and not self._told:
            self._notices.show("sealed", Notice("warning", _SEALED, ("Drain it", self._drain)))
        elif not is_sealed:
            self._notices.dismiss("sealed")
        self._told = is_sealed

    def _drain(self) -> None:
        self._edit.change_settings(drain=self._draining.diameter)


def _is_sealed(result: Result) -> bool:
    # A cure may have filled the cavity again.
    return bool(result.stack.hollowed_volume) and not (result.stack.drilled or result.request.settings.cures)

"""Holes placed by hand, and the cures of single traps and cups. Each is a step of undo."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.document.edits.editing import Editor
from app.document.results.problems import Problems
from app.document.results.slicing import ShownSlice, Slicing
from app.document.results.supports import bodies_at, in_file
from app.plate.marks import Mouth, direction_under, owner_of, point_under
from app.plate.part import Part, Placed
from app.plate.placing import Array, pairs_within
from app.problems import ProblemTable
from gpu_pipeline import LayerStack
from viewer.geometry.picking import encloses
from viewer.scene.problem_paint import ProblemPaint

_AUTOMATIC = "That hole was placed by Drain holes. Set that to None to place all holes yourself."
_USUAL_DIAMETER = 3.0


class Draining:
    """Points and directions are in the coordinates of the layers."""

    def __init__(
        self, edit: Editor, slicing: Slicing, problems: Problems, events: Events, notices: Notices
    ) -> None:
        self._edit, self._slicing, self._problems, self._notices = edit, slicing, problems, notices
        self._sealed: set[int] = set()
        events.listen(Change.PROJECT | Change.RESULT, self._notice_sealed)
        self.diameter = _USUAL_DIAMETER
        """Of the next hole."""

    @property
    def counts(self) -> tuple[int, int]:
        """How many holes and cures the shown bodies have."""
        bodies = self._edit.project.bodies
        return sum(len(part.holes) for part in bodies), sum(len(part.cures) for part in bodies)

    def drill(self, result: ShownSlice, placed: Placed, point: Array, inward: Array) -> None:
        to_file = np.linalg.inv(result.stack.transform @ placed.matrix)
        hole = point_under(to_file, point), direction_under(to_file, inward), self.diameter
        self._change("Drill a hole", placed, "holes", lambda holes: (*holes, hole))

    def remove(self, result: ShownSlice, hole: Mouth) -> None:
        """A hole that a cure made takes the cure along."""
        marks, at = getattr(result.stack.settings, hole.source, ()), hole.position
        owner = at is not None and owner_of(hole.source, marks[at], result.plate)
        if not owner:
            self._notices.show("holes", Notice("info", _AUTOMATIC, until="edit"))
            return
        placed, own = owner
        unwanted = getattr(placed.part, hole.source)[own]
        self._change(
            "Remove a hole", placed, hole.source, lambda marks: tuple(one for one in marks if one != unwanted)
        )

    def cure(self, row: int | None, action: str) -> None:
        """Fills or drains the trap or cup in that row. The smallest body around it keeps the cure."""
        result, table, paint = self._slicing.result, self._problems.table, self._problems.paint
        if not (result and table and paint and row is not None and action in self._problems.cures_of(row)):
            return
        point = middle_of(table, paint, row)
        (placed,) = bodies_at(result.sliced, point)
        cure = in_file(result.sliced, placed, point), action, self.diameter
        self._change(action.capitalize(), placed, "cures", lambda cures: tuple(dict.fromkeys((*cures, cure))))

    def clear(self) -> None:
        parts = (replace(part, holes=(), cures=()) for part in self._edit.project.bodies)
        self._edit.place("Remove holes and cures", *parts)

    def _notice_sealed(self) -> None:
        """Warns of sealed cavities unless the check for traps lists them. A closed notice stays closed."""
        sealed, before = self._sealed_parts(), self._sealed
        self._sealed = {part.key for part in sealed}
        if not sealed:
            self._notices.dismiss("sealed")
        elif self._sealed != before:
            text = f"{len(sealed):,} hollow parts have no hole yet, so they would keep their liquid resin."
            if len(sealed) == 1:
                text = f"{sealed[0].name} is hollow and has no hole yet, so it would keep its liquid resin."
            offer = "Drain them" if sealed[1:] else "Drain it", self._drain_sealed
            self._notices.show("sealed", Notice("warning", text, offer))

    def _sealed_parts(self) -> list[Part]:
        project, result = self._edit.project, self._slicing.result
        if not (result and result.stack.hollowed_volume) or "traps" in project.checks.kinds:
            return []
        plate = {"hollow": project.plate_settings.hollow, "drain": project.plate_settings.drain}
        own = {part: plate | part.own_settings for part in project.bodies if part.key in result.boxes}
        hollow = [part for part in own if own[part]["hollow"]]
        # A cure may have filled the cavity again.
        is_vented = [
            bool(own[one]["drain"] or one.cures or (one.holes and result.stack.drilled)) for one in hollow
        ]
        # Parts that overlap may share a cavity, and so its hole.
        pairs = pairs_within(np.array([result.boxes[part.key] for part in hollow]).reshape(-1, 2, 3), 0)
        shared = {first for first, second in pairs.tolist() if is_vented[second]}
        return [part for at, part in enumerate(hollow) if not is_vented[at] and at not in shared]

    def _drain_sealed(self) -> None:
        sealed, project = self._sealed_parts(), self._edit.project
        if all(part.drain is None for part in sealed) and len(sealed) == len(project.bodies):
            self._edit.change_settings(drain=self.diameter)
        else:
            self._edit.change_parts([part.key for part in sealed], drain=self.diameter)

    def _change(self, label: str, drawn: Placed, field: str, changed: Callable[[Any], Any]) -> None:
        """The part may have changed since it was drawn, but marks are in its file's coordinates."""
        for part in self._edit.project.bodies:
            if part.key == drawn.part.key:
                self._edit.place(label, replace(part, **{field: changed(getattr(part, field))}))


_MOST_LAYERS_TRIED = 17


def middle_of(table: ProblemTable, paint: ProblemPaint, row: int) -> NDArray[np.float64]:
    """A point at half a void's height. Its listed place is in its largest layer, often its very floor."""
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

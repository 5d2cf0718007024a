"""Holes placed by hand, and the cures of single traps and cups. Each is a step of undo."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from app.document.base.notices import Notice, Notices
from app.document.edits.editing import Editor
from app.document.model.drain_marks import Mouth, direction_under, owner_of, point_under
from app.document.model.placing import Array
from app.document.model.plate import Placed
from app.document.results.slicing import Result, Slicing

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

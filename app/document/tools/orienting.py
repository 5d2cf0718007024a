"""Orienting in the window: one part's best orientations to choose from, or all parts at once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from app.document.base.events import Change, Events
from app.document.base.worker import Task, Worker, make_ready
from app.document.edits.editing import Editor
from app.orienting import Orientation
from app.orienting.plate import (
    Group,
    groups_of,
    laid,
    settings_for,
    solid_of,
    with_free_faces,
    with_hidden,
)
from app.orienting.search import best_trials
from app.orienting.trials import Trial
from app.orienting.turns import DOWN, LEVEL
from app.plate import placing
from app.plate.part import Part, Placed
from app.plate.placing import Array
from app.printers import Printer
from gpu_pipeline import CancelToken, LayerStack, Settings, Slicer, toolkit
from viewer.scene import Display, Scene
from viewer.scene.problem_paint import ProblemPaint
from viewer.scene.surface import Budget, Surface

UNDO_LABEL = "Orient"
# The pictures show the layers. The mesh only frames them, and shows its negative volumes.
_FEW_TRIANGLES = Budget(draft=20_000, full=20_000, draft_points=0)


@dataclass(frozen=True, eq=False)
class Offer:
    orientation: Orientation
    scene: Scene
    """The part so turned, with its overhangs, bridges and islands painted."""
    enlargement: Array
    """What the resin's shrinkage will add to its size."""

    def fits(self, printer: Printer | None, *, spun: bool = False) -> bool:
        """With `spun`, whether it fits after a quarter turn on the bed."""
        width, depth, height = self.enlargement * self.scene.stack.size
        height += toolkit.lift_of(self.scene.stack.settings) * (self.orientation.tips is not None)
        size = (depth, width, height) if spun else (width, depth, height)
        return printer is None or bool(np.less_equal(size, printer.size).all())


class OrientationSearch:
    """Its offers stay valid when the part is moved, or turned to one of them."""

    def __init__(self, slicer: Slicer, worker: Worker, edit: Editor, events: Events) -> None:
        self._slicer, self._worker, self._edit = slicer, worker, edit
        self._key: int | None = None
        self._asked: tuple[Group, Settings] | None = None
        self.offers: list[Offer] = []
        """The best offer is first."""
        self.failure: str | None = None
        events.listen(Change.PROJECT, self._follow_project)
        events.listen(Change.ACTIVITY, self._follow_cancel)

    @property
    def can_start(self) -> bool:
        return self._edit.selected in self._edit.project.bodies

    @property
    def part(self) -> Part | None:
        """The part whose orientations are offered."""
        return next((part for part in self._edit.project.bodies if part.key == self._key), None)

    @property
    def task(self) -> Task | None:
        return self._worker.tasks.get("search")

    @property
    def present(self) -> Offer | None:
        """The offer that matches the part's present orientation."""
        return next((offer for offer in self.offers if self._lies_as(offer.orientation.turn)), None)

    @property
    def is_outdated(self) -> bool:
        """Whether the part has changed so that `search` should run again."""
        if self._asked is None:
            return self.part is not None
        return bool(self.offers) and self.present is None and not self._lies_as(np.eye(3))

    def start(self) -> None:
        """Searches for the selected part, unless its offers are still valid."""
        part = self._edit.selected
        if part and self.can_start and (self._key != part.key or self.failure or self.is_outdated):
            self._key = part.key
            self.search()

    def search(self) -> None:
        if self.part is None:
            return
        group, settings = self._asked = self._group(), settings_for(self._edit.project, self.part)
        self.offers, self.failure = [], None
        enlargement = self._edit.project.enlargement

        def work(task: Task) -> list[Offer]:
            solid = solid_of(group, settings, task.cancel)
            trials = best_trials(
                self._slicer, solid, with_free_faces(settings, group), task.progress, task.cancel
            )
            return [Offer(trial.orientation, _scene_of(trial, task.cancel), enlargement) for trial in trials]

        done, failed = partial(setattr, self, "offers"), partial(setattr, self, "failure")
        self._worker.submit("search", "Finding the best orientations", work, done, failed)

    def apply(self, offer: Offer) -> None:
        if self._key is None or offer not in self.offers:
            return
        group, turn = self._group(), offer.orientation.turn @ self._turned_since().T
        project = self._edit.project
        moved = laid(group, turn, offer.orientation, project.bed_height, project.plate_settings.axis)
        self._edit.place(UNDO_LABEL, *with_hidden(project, moved))

    def stop(self) -> None:
        self._key = None
        self._forget()

    def _group(self) -> Group:
        """The searched part first, and then the parts that must turn with it."""
        groups = groups_of(self._edit.project.placed)
        (own,) = (group for group in groups if any(placed.part.key == self._key for placed in group))
        return tuple(sorted(own, key=lambda placed: placed.part.key != self._key))

    def _forget(self) -> None:
        self._asked, self.offers, self.failure = None, [], None
        self._worker.cancel("search")

    def _turned_since(self) -> Array:
        """The upright rotation that the part has had since the search."""
        assert self._asked is not None
        ((then, *_), settings), now = self._asked, self.part
        frame = placing.upright(settings.axis)
        return frame @ (now or then.part).turn @ then.part.turn.T @ frame.T

    def _lies_as(self, turn: Array) -> bool:
        return bool(np.linalg.norm(DOWN @ turn - DOWN @ self._turned_since()) < LEVEL)

    def _follow_project(self) -> None:
        if self._key is None:
            return
        if self.part is None:
            self.stop()
        elif self._asked is not None:
            then, settings = self._asked
            if settings != settings_for(self._edit.project, self.part) or not _is_same_shape(
                then, self._group()
            ):
                self._forget()

    def _follow_cancel(self) -> None:
        if self._asked is not None and not (self.task or self.offers or self.failure):
            self._key = self._asked = None


def _is_same_shape(then: Group, now: Group) -> bool:
    """Whether the group has at most been moved and turned as a whole."""
    return len(then) == len(now) and all(
        Placed(
            replace(new.part, position=old.part.position, rotation=old.part.rotation, sink=old.part.sink),
            new.file,
        )
        == old
        and np.allclose(now[0].matrix @ np.linalg.solve(then[0].matrix, old.matrix), new.matrix, atol=1e-6)
        for old, new in zip(then, now, strict=True)
    )


def _scene_of(trial: Trial, cancel: CancelToken) -> Scene:
    stack = make_ready(trial.stack, cancel)
    checks = {kind: make_ready(flagged, cancel) for kind, flagged in trial.checks.items()}
    return Scene(
        stack=stack,
        surface=Surface.of(trial.solid, stack.transform, _FEW_TRIANGLES, cancel),
        index=len(stack) - 1,
        display=Display(ghost=False),
        problems=_paint_of(checks, trial.is_bridge),
    )


def _paint_of(checks: Mapping[str, LayerStack], is_bridge: NDArray[np.bool_]) -> ProblemPaint:
    """Bridges get a row and a colour of their own, as in the list of problems."""
    paint = ProblemPaint.of_checks(checks)
    bridges = len(paint.colours)
    regions = tuple(
        (flagged, np.where(is_bridge, bridges, rows) if flagged is checks["overhangs"] else rows)
        for flagged, rows in paint.regions
    )
    return replace(
        paint, regions=regions, colours=(*paint.colours, "bridges"), colour_of_row=np.arange(bridges + 1)
    )

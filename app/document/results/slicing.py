"""Keeps the job of the project as it now is, and shows the last good slice until that job's comes."""

from __future__ import annotations

import time
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.document.base.worker import Task, Worker, make_ready
from app.document.results.runs import Run, Runs
from app.document.results.supports import ShownSupports, for_a_drag
from app.job.findings import CHECKS
from app.job.running import Job
from app.job.slicing import SLICE, placing_warnings
from app.mending import Mended, Tally
from app.plate.assembling import Assembled
from app.plate.marks import points_under
from app.plate.part import Placed
from app.plate.placing import Floating, find_floating, upright_box
from app.plate.print_file import PrintFile
from app.plate.project import SavedProject
from app.step import Sliced, Step
from gpu_pipeline import Assembly, CancelToken, LayerStack, Mesh, Slicer, toolkit
from viewer.scene.supports import SupportScene
from viewer.scene.surface import MovingPart, MovingSurface, Surface, drawing_budget

# How long the panels and graphs wait during a drag. They hold the GIL for longer than a slice does.
_PANELS_WAIT_S = 0.5
# Checks that take longer would keep the layers from following a drag. They run when the drag pauses.
_MOST_LIVE_MS = 300
# What the first run of a check may have spent on compiling its kernels.
_COMPILING_MS = 1000
_KEYS = ("slice", "other slice")
_FIRST_LAYER = "first layer"
_ALL_EMPTY = "Every layer is empty. Look at the offset, the fill rule, any negative, and open contours."


@dataclass(frozen=True, eq=False)
class ShownSlice:
    """A job's slice, with what the views need to draw it."""

    job: Job
    sliced: Sliced
    surface: Surface | MovingSurface
    is_live: bool = False
    """Whether it is provisional: a step of a drag, or a printer file's first layer."""
    floating: tuple[Floating, ...] = ()
    is_frame: bool = False
    """Whether it is only for the pictures, since the next step of a drag follows at once."""
    around_ms: Mapping[str, float] = field(default_factory=dict)
    """By name: the time of the work before and after the engine's."""
    supports: ShownSupports | None = None
    """During a drag they are those from before it."""

    @property
    def is_first_layer(self) -> bool:
        """Whether it is only the first layer of a printer file."""
        return self.is_live and self.stack.stored_masks is not None

    @cached_property
    def support_scene(self) -> SupportScene | None:
        if self.supports is None:
            return None
        return self.supports.following(self.sliced) if self.is_live else self.supports.scene

    @property
    def bounds(self) -> NDArray[np.float64]:
        """(2, 3): around the parts and their supports, in the coordinates of the layers."""
        corners = np.concatenate([self.surface.bounds, *(tree.bounds for tree in self._trees)])
        return toolkit.column_bounds(corners)

    @property
    def radius(self) -> float:
        """A ball of this radius about the middle of `bounds` holds the parts and their supports."""
        middle = self.bounds.mean(axis=0)
        of_trees = (
            np.linalg.norm(tree.full.corners + tree.origin - middle, axis=1).max() for tree in self._trees
        )
        return float(
            max([self.surface.radius + np.linalg.norm(self.surface.bounds.mean(axis=0) - middle), *of_trees])
        )

    @property
    def _trees(self) -> list[Surface]:
        return (
            [one.surface for one in self.supports.scene.trees] if self.supports and not self.is_live else []
        )

    @property
    def stack(self) -> LayerStack:
        return self.sliced.stack

    @property
    def assembled(self) -> Assembled:
        return self.sliced.assembled

    @property
    def plate(self) -> tuple[Placed, ...]:
        return self.assembled.plate

    @property
    def boxes(self) -> Mapping[int, NDArray[np.float64]]:
        return self.assembled.boxes


class Slicing:
    def __init__(
        self,
        slicer: Slicer,
        steps: Sequence[Step[Any]],
        worker: Worker,
        events: Events,
        notices: Notices,
        runs: Runs,
    ) -> None:
        self._worker, self._events, self._notices, self._runs = worker, events, notices, runs
        self.job = Job(SavedProject(), slicer, steps=steps)
        self._held: frozenset[int] = frozenset()
        self._is_started_live = False
        self._ghosts = Ghosts()
        self._announced_at = 0.0
        self.result: ShownSlice | None = None
        self.run: Run | None = None
        """The figures of the result, or during a drag of the one before it."""
        self.has_failed = False
        """Whether the newest slice ended in an error, which another try would meet again."""
        self._check_ms: dict[str, float] = {}
        """By kind: how long each check took last."""

    @property
    def stale(self) -> bool:
        if self.result is None:
            return False
        # A drag's layers lack their problems, until the slice that follows it.
        is_left_over = self.result.is_live and not (self._held or self.running)
        return is_left_over or self.result.job.slot(SLICE).inputs != self.job.slot(SLICE).inputs  # type: ignore[union-attr]

    @property
    def running(self) -> bool:
        return bool(self._keys)

    @property
    def has_waiting(self) -> bool:
        """Whether a step of a drag waits for the one before it."""
        return len(self._keys) == len(_KEYS)

    def follow(self, project: SavedProject, held: frozenset[int]) -> None:
        """`held` has the keys of the parts that are being dragged."""
        before = self._wanted
        self.job, self._held = self.job.edited(for_a_drag(project) if held else project), held
        if not held:
            self._runs.follow(project)
        if self._wanted == before:
            return
        if held and self.running and self.result:
            self._move_ahead(min(held), self.result)
        self._start()
        if self.result and {one.part.opening for one in self.result.plate}.isdisjoint(
            part.opening for part in project.shown
        ):
            # Layers of other models are not stale. They would be wrong.
            self.result = self.run = None
            self._notices.dismiss("mending")
            self._events.emit(Change.RESULT)

    def note_check(self, kind: str, ms: float) -> None:
        """Keeps a check's time. Its first run is excused its compiling, or no drag would ever try it."""
        self._check_ms[kind] = ms if kind in self._check_ms else max(ms - _COMPILING_MS, 0.001)

    def finish(self) -> None:
        """Takes up a slice that was cancelled or failed."""
        if self.stale and not (self.running or self._held):
            self._start()

    def start_afresh(self) -> None:
        """Repeats all the work, so that its times are real."""
        self.job = self.job.edited(self.job.project, forget=SLICE)
        self._start(afresh=True)

    @property
    def _wanted(self) -> object:
        return self.job.slot(SLICE), self._held

    @property
    def _keys(self) -> list[Hashable]:
        """The keys of the slices on the worker, in their order."""
        return [key for key in self._worker.tasks if key in _KEYS]

    def _move_ahead(self, held_key: int, last: ShownSlice) -> None:
        for before, mended in zip(last.plate, last.assembled.mended, strict=True):
            if before.part.key == held_key:
                held = next(one for one in self.job.project.placed if one.part.key == held_key)
                self.job.assembler.move_ahead(held, mended)

    def _start(self, afresh: bool = False) -> None:
        # A step of a drag does not cancel the one before it, or a quick drag would never show any.
        # It queues behind it, so that the worker need not wait for this thread.
        spared = self._keys[:1] if self._held and self._is_started_live else []
        self._is_started_live, self.has_failed = bool(self._held), False
        if not self._is_started_live:
            self._notices.dismiss("slice")
        # Checks and comparisons of the old result would only hold the new one up.
        self._worker.cancel(*(key for key in self._worker.tasks if key not in spared))
        if self._held:
            work = partial(self._dragged, self.job, self._held, self._quick_checks())
        else:
            work = partial(self._at_rest, self.job, self.result, afresh)
        project, label = self.job.project, "Slicing"
        if project.print_file:
            label = "Decoding the layers"
            if not (self.result and self.result.plate[0].part.opening == project.parts[0].opening):
                first = partial(_first_layer, self.job, project.print_file)
                # The whole file fails for the same cause, and says so.
                self._worker.submit(_FIRST_LAYER, label, first, self._arrived, lambda _: None)
        if project.shown:
            key = next(key for key in _KEYS if key not in spared)
            self._worker.submit(key, label, work, self._arrived, self._failed)

    def _quick_checks(self) -> list[str]:
        """As many as can follow a drag. They come with its slices, so that they do not flicker."""
        kinds = sorted(self.job.project.checks.kinds & self._check_ms.keys(), key=self._check_ms.__getitem__)
        totals = np.cumsum([self._check_ms[kind] for kind in kinds])
        return [kind for kind, ms in zip(kinds, totals, strict=True) if ms <= _MOST_LIVE_MS]

    def _dragged(self, job: Job, held: frozenset[int], checks: list[str], task: Task) -> ShownSlice:
        sliced = job.get(SLICE, task.progress, task.cancel)
        ghost = self._ghosts.surface(sliced.assembled, held, sliced.stack.transform, task.cancel)
        flagged = [job.get(CHECKS[kind], task.progress, task.cancel) for kind in checks]
        # Only the panels need a stack's figures.
        is_overtaken = self.job.slot(SLICE) is not job.slot(SLICE)
        is_frame = is_overtaken and time.monotonic() < self._announced_at + _PANELS_WAIT_S
        for stack in () if is_frame else (sliced.stack, *flagged):
            make_ready(stack, task.cancel, nested=False)
        supports = last.supports if (last := self.result) else None
        return ShownSlice(job, sliced, ghost, is_live=True, is_frame=is_frame, supports=supports)

    def _at_rest(self, job: Job, last: ShownSlice | None, afresh: bool, task: Task) -> ShownSlice:
        if afresh:
            job.slicer.clear_cache()
        started = time.perf_counter()
        sliced = job.get(SLICE, task.progress, task.cancel)
        sliced_at = time.perf_counter()
        assembled, stack = sliced.assembled, make_ready(sliced.stack, task.cancel)
        self._ghosts.let_go()
        if stack.stored_masks:
            surface: Surface | MovingSurface = Surface.of_layers(
                stack, float(stack.boundaries[-1]), drawing_budget(), task.cancel
            )
        elif (
            last
            and not last.is_live
            and (last.plate, last.assembled.mended) == (assembled.plate, assembled.mended)
            and (last.stack.transform == stack.transform).all()
        ):
            surface = last.surface
        else:
            surface = Surface.of(assembled.solid, stack.transform, drawing_budget(), task.cancel)
        boxes = {
            one.part.key: upright_box(assembled.boxes[one.part.key], stack.settings.axis)
            for one in assembled.bodies
            if not (stack.supports and job.project.supports_of(one.part) != "none")
        }
        floating = tuple(find_floating(boxes, job.project.bed_height, task.cancel)) if boxes else ()
        supports = ShownSupports.of(sliced, task.cancel)
        around_ms = {
            # The difference is negative after a drag, whose last slice is not made again.
            "Mending and placing": max((sliced_at - started) * 1000 - stack.timings[-1].ms, 0),
            "Preparing the views": (time.perf_counter() - sliced_at) * 1000,
        }
        return ShownSlice(job, sliced, surface, floating=floating, around_ms=around_ms, supports=supports)

    def _failed(self, message: str) -> None:
        self.has_failed = True
        # A model in the wrong unit is too thin or too tall, and the offer to convert it must not lie hidden.
        hints = (
            one for key, one in self._notices if isinstance(key, tuple) and key[0] == "units" and one.offer
        )
        hint = next(hints, Notice("info", ""))
        self._notices.show("slice", Notice("error", f"{message} {hint.text}".strip(), hint.offer))

    def _arrived(self, result: ShownSlice) -> None:
        known = {placed.file for placed in self.result.plate} if self.result else set()
        fresh = {placed.file for placed in result.plate} - known
        before, self.result = self.result.assembled if self.result else None, result
        if not result.is_live:
            load_ms = sum(file.load_ms for file in fresh) if fresh else None
            self.run = self._runs.record(result.stack, result.job.project, load_ms)
            self.run.around_ms = result.around_ms
        now = result.assembled
        if not before or (now.mended != before.mended and now.mending_notes != before.mending_notes):
            self._notices.warn("mending", now.mending_notes)
            # Holes that were filled as asked, with no choice made and nothing left open, are no warning.
            rest = (replace(one.tally, holes=0, patch_faces=0) for one in now.mended)
            if now.mending_notes and all(tally == Tally() for tally in rest):
                self._notices.show("mending", Notice("success", " ".join(now.mending_notes)))
        empty = [] if len(result.stack.points) or result.is_first_layer else [_ALL_EMPTY]
        if empty and result.stack.stored_masks:
            empty = ["Every layer is empty: no pixel is brighter than half grey."]
        self._notices.warn("slice", [*empty, *placing_warnings(result.sliced), *result.stack.warnings])
        if result.is_frame and self.running:
            self._events.emit(Change.FRAME)
        else:
            self._announced_at = time.monotonic()
            self._events.emit(Change.RESULT if result.is_live else Change.RESULT | Change.RUNS)


def _first_layer(job: Job, print_file: PrintFile, task: Task) -> ShownSlice:
    """Like a step of a drag, it is only for the pictures: nothing checks, compares or exports it."""
    project, masks = job.project, print_file.masks
    stack = make_ready(
        job.slicer.outline(masks.first(1), project.plate_settings, None, task.cancel), task.cancel
    )
    assembled = job.assembler.assemble(project.placed, project.plate_settings.fill, task.cancel)
    surface = Surface.of_layers(stack, float(masks.boundaries[-1]), drawing_budget(), task.cancel)
    return ShownSlice(job, Sliced(assembled, stack, ({},)), surface, is_live=True)


class Ghosts:
    """Makes the surface that is shown during a drag, from coarse meshes that are kept between frames."""

    def __init__(self) -> None:
        self._of_held: WeakKeyDictionary[Mended, Surface] = WeakKeyDictionary()
        self._of_others: dict[bool, tuple[list[tuple[Placed, Mended]], Surface]] = {}

    def surface(
        self,
        assembled: Assembled,
        held: frozenset[int],
        transform: NDArray[np.float64],
        cancel: CancelToken,
    ) -> MovingSurface:
        plate, pieces = assembled.plate, []
        others: dict[bool, list[tuple[Placed, Mended]]] = {False: [], True: []}
        for placed, mended in zip(plate, assembled.mended, strict=True):
            if held.isdisjoint((placed.part.key, placed.part.owner)):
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
        return MovingSurface(toolkit.column_bounds(points_under(transform, np.concatenate(boxes))), pieces)

    def let_go(self) -> None:
        """Drops the meshes of the parts that stood still, which would keep removed models in memory."""
        self._of_others = {}


def _draft_of(solid: Mesh | Assembly, cancel: CancelToken) -> Surface:
    budget = drawing_budget()
    return Surface.of(solid, np.eye(4), replace(budget, full=budget.draft), cancel)

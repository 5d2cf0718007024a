"""The problems of the current result, and how the user has filtered, sorted and selected them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from app.comparing import Comparison
from app.document.base.events import Change, Events
from app.document.base.notices import Notices
from app.document.base.worker import Task, Worker
from app.document.results.comparison import Comparing
from app.document.results.slicing import Slicing
from app.document.results.steps import Steps
from app.job.findings import EMPTY_LAYERS, FLAGGED_LAYERS, HOLES
from app.job.problem_parts import ProblemParts
from app.problems import (
    DEFAULT_LEAST_AREA,
    KINDS,
    Located,
    ProblemTable,
)
from app.problems.flags import has_open_layers
from app.problems.kinds import CUP, DIFFERENCES, ISLAND, ONLY_FIRST, ONLY_SECOND, TRAP, UNSUPPORTED, number_of
from app.step import Sliced
from gpu_pipeline import LayerStack, toolkit
from viewer.scene.palette import STATE_COLOURS
from viewer.scene.problem_paint import ProblemPaint

SortKey = Literal["kinds", "amounts", "firsts"]
_CURES = {TRAP: ("fill", "drain"), CUP: ("fill", "drain"), ISLAND: ("support",), UNSUPPORTED: ("support",)}


@dataclass(frozen=True, eq=False)
class _Listing:
    stack: LayerStack
    table: ProblemTable
    paint: ProblemPaint
    parts: ProblemParts
    is_compared: bool


class Problems:
    """A problem is known by its row in `table`, which is in the report's order: the worst first."""

    def __init__(
        self,
        slicing: Slicing,
        steps: Steps,
        comparing: Comparing,
        worker: Worker,
        events: Events,
        notices: Notices,
    ) -> None:
        self._slicing, self._steps, self._comparing = slicing, steps, comparing
        self._worker, self._events, self._notices = worker, events, notices
        self._listing: _Listing | None = None
        self._sources: tuple[object, ...] = ()
        self.least_area = DEFAULT_LEAST_AREA
        self.only_kind: str | None = None
        self.sort_key: SortKey = "kinds"
        self.descending = False
        self.selected: int | None = None
        self.order: NDArray[np.int64] = np.empty(0, np.int64)
        """The rows that are listed, from the top."""
        self.is_shown: NDArray[np.bool_] = np.empty(0, bool)
        self.is_painted: NDArray[np.bool_] = np.empty(0, bool)
        """What is listed. In a comparison it is the differences, and another kind only if filtered for."""
        self.folded = 0
        """How many pass the filter but are too small."""
        self.live_paint: ProblemPaint | None = None
        """In place of `paint` during a drag, since joining the regions takes longer than finding them."""
        self.strips: Strips = {}
        events.listen(Change.RESULT | Change.FRAME | Change.FINDINGS, self._update)

    @property
    def table(self) -> ProblemTable | None:
        """None until the result's problems are known."""
        return self._listing.table if self._listing else None

    @property
    def paint(self) -> ProblemPaint | None:
        return self._listing.paint if self._listing else None

    @property
    def names_parts(self) -> bool:
        return self._listing is not None and self._listing.parts.are_several

    @property
    def is_compared(self) -> bool:
        """Whether the list includes the outcome of a comparison, even one that found no difference."""
        return self._listing is not None and self._listing.is_compared

    def has_caption(self, row: int) -> bool:
        return self.names_parts or bool(self.table and self.table.kinds[row] in DIFFERENCES)

    def caption(self, row: int) -> str:
        """A row's second line: where a difference lies, or else its model."""
        if self.table and self.table.kinds[row] in DIFFERENCES:
            x, y = (self.table.places[row, :2].round(1) + 0.0).tolist()
            return f"at X {x:g}, Y {y:g}"
        return (self.part_name(row) if self.names_parts else None) or ""

    def part_name(self, row: int) -> str | None:
        """It may have to cut meshes, so ask only for the rows that are on show."""
        return self._listing.parts.name(row) if self._listing else None

    @property
    def running(self) -> bool:
        return bool(self._worker.tasks)

    @property
    def can_fill_holes(self) -> bool:
        result, faults, holes = self._slicing.result, self._steps.mesh_faults, self._steps.value(HOLES)
        if not all(one.file.model.has_mesh for one in self._slicing.job.project.placed):
            return False
        is_broken = bool(faults and faults.counts["open_edges"]) or bool(holes and len(holes.table))
        is_open = bool(result and has_open_layers(result.stack.fallbacks))
        return (is_broken or is_open) and not all(part.fill_holes for part in self._slicing.job.project.shown)

    @property
    def has_filled_holes(self) -> bool:
        """Whether the layers are of a mesh that the user has had mended."""
        result = self._slicing.result
        return bool(
            result and result.assembled.mending_notes and any(one.part.fill_holes for one in result.plate)
        )

    def show_only(self, kind: str | None) -> None:
        self.only_kind = kind
        self._arrange()

    def fold_below(self, least_area: float) -> None:
        self.least_area = least_area
        self._arrange()

    def sort(self, key: SortKey, descending: bool) -> None:
        self.sort_key, self.descending = key, descending
        self._arrange()

    def select(self, row: int | None) -> None:
        self.selected = row if row is not None and self.is_shown[row] else None
        self._events.emit(Change.DISPLAY)

    @property
    def position(self) -> int | None:
        """Where the selected problem stands in the list."""
        return None if self.selected is None else int((self.order == self.selected).argmax())

    def cures_of(self, row: int | None) -> tuple[str, ...]:
        """What one click can do about it: fill, drain or support."""
        if self.table is None or row is None:
            return ()
        return self._cures_for(self.table.kinds[row])

    @property
    def most_cures(self) -> int:
        """The most cures that any listed problem has."""
        kinds = np.unique(self.table.kinds[self.order]) if self.table else ()
        return max((len(self._cures_for(kind)) for kind in kinds), default=0)

    def _cures_for(self, kind: int) -> tuple[str, ...]:
        return () if self._slicing.job.project.print_file else _CURES.get(list(KINDS)[kind], ())

    def neighbour(self, step: int) -> int | None:
        """The next (+1) or previous (−1) in the list. It wraps around."""
        if len(self.order) == 0:
            return None
        position = self.position
        return int(self.order[min(step, 0) if position is None else (position + step) % len(self.order)])

    def _update(self) -> None:
        result, checks, found = self._slicing.result, self._steps.checks, self._steps.located
        compared = self._comparing.found
        compared = compared if result and compared and compared.comparison.second is result.stack else None
        found += [compared.located] if compared else []
        sources = (result, *checks.values(), *found)
        if sources == self._sources:
            return
        self._sources = sources
        self.strips = strips_of(result.stack, checks, bool(self._steps.value(EMPTY_LAYERS))) if result else {}
        if compared:
            self.strips |= _strips_of_differences(compared.comparison)
        self.live_paint = ProblemPaint.of_checks(checks) if result and result.is_live else None
        self._notices.dismiss("problems")
        stack = result.stack if result and self._steps.value(FLAGGED_LAYERS) else None
        if result is None and self.only_kind:
            # Other models have taken the place of those that the filter was chosen for.
            self.show_only(None)
        if self._listing and self._listing.stack is not stack:
            self._listing = self.selected = None
            self._arrange()
        if result and stack is not None:
            work = partial(_list, result.sliced, found, compared is not None)
            failed = partial(self._notices.error, "problems")
            self._worker.submit("list", "Listing", work, self._arrived, failed)
        elif "list" in self._worker.tasks:
            self._worker.cancel("list")

    def _arrived(self, listing: _Listing) -> None:
        old, self._listing = self.table, listing
        if old is not None and self.selected is not None:
            new, row = listing.table, self.selected
            same = (new.kinds == old.kinds[row]) & (new.places == old.places[row]).all(axis=1)
            self.selected = int(same.argmax()) if same.any() else None
        self._arrange()

    def _arrange(self) -> None:
        if (table := self.table) is None:
            self.order, self.is_shown, self.folded = np.empty(0, np.int64), np.empty(0, bool), 0
            self.is_painted = self.is_shown
        else:
            wanted = np.ones(len(table), bool)
            if self.only_kind:
                wanted = table.kinds == number_of(self.only_kind)
            self.is_shown = wanted & ~table.is_small(self.least_area)
            self.is_painted = self._painted_among(table)
            rows = np.flatnonzero(self.is_shown)
            keys = getattr(table, self.sort_key)[rows]
            if self.sort_key == "kinds":
                # Differences were asked for, and so come first.
                keys = np.where(np.isin(keys, DIFFERENCES), keys - len(KINDS), keys)
            self.order = rows[np.argsort(-keys if self.descending else keys, kind="stable")]
            self.folded = int(wanted.sum()) - len(rows)
            if self.selected is not None and not self.is_shown[self.selected]:
                self.selected = None
        self._events.emit(Change.PROBLEMS | Change.DISPLAY)

    def _painted_among(self, table: ProblemTable) -> NDArray[np.bool_]:
        """A check's paint would cover the differences, and its red or green would pass for one."""
        if not self.is_compared or self.only_kind in (ONLY_FIRST, ONLY_SECOND):
            return self.is_shown
        differences = table.is_difference & ~table.is_small(self.least_area)
        return differences | self.is_shown if self.only_kind else differences


def _list(sliced: Sliced, located: Sequence[Located], is_compared: bool, _: Task) -> _Listing:
    found = Located.joined(located)
    colours = tuple(kind.colour for kind in KINDS.values())
    paint = ProblemPaint(found.regions, found.lines, found.row_of_line, colours, found.table.kinds)
    return _Listing(sliced.stack, found.table, paint, ProblemParts(sliced, found.table), is_compared)


Strips = dict[str, NDArray[np.int64]]
"""By the name of their colour: rising layer indices."""


def strips_of(stack: LayerStack, checks: Mapping[str, LayerStack], empty_layers: bool) -> Strips:
    flagged = np.sort(np.fromiter(stack.fallbacks, int))
    strips = {name: flagged[stack.states[flagged] == code] for code, name in enumerate(STATE_COLOURS) if code}
    for kind in toolkit.ALL_CHECKS:
        if kind in checks:
            strips[kind] = np.flatnonzero(np.diff(checks[kind].layer_offsets))
        elif kind == toolkit.EMPTY and empty_layers:
            strips[kind] = np.array(stack.empty_layers, int)
    return strips


def _strips_of_differences(comparison: Comparison) -> Strips:
    """What lies above the top is marked at the top layer."""
    second, strips = comparison.second, {}
    for name, only in ((ONLY_FIRST, comparison.only_first), (ONLY_SECOND, comparison.only_second)):
        heights = only.z[np.diff(only.layer_offsets) > 0]
        strips[name] = np.unique((np.searchsorted(second.boundaries, heights) - 1).clip(0, len(second) - 1))
    return strips

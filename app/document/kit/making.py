"""Keeps the kit and the sheets of the current layers, and never passes older ones off as those."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from app import kit as kits
from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.document.base.worker import Task, Worker
from app.document.results.slicing import Result
from app.kit import Kit, KitOptions
from app.kit.sheets import Sheets
from app.plate.kit_options import automatic_pins
from app.problems import Located, ProblemTable
from gpu_pipeline import LayerStack

if TYPE_CHECKING:
    from app.kit.drawing import SheetArrangement
    from viewer.kit_drawings import KitDrawing

MOST_PIECES_UNASKED = 500
"""Nesting more takes minutes, and more often means a printer's layer height than a large kit."""

_KEY, _OF_KIT, _OF_SHEETS, _MISFITS = "kit", "kit warnings", "sheet warnings", "kit misfits"


@dataclass(frozen=True, eq=False)
class Made:
    stack: LayerStack
    kit: Kit
    drawing: KitDrawing
    located: Located


@dataclass(frozen=True, eq=False)
class Nested:
    made: Made
    with_misfits: Made
    """`made`, with the pieces that fit no sheet among its problems."""
    sheets: Sheets
    laid_out: SheetArrangement
    refusal: str | None
    """Names the pieces that fit no sheet."""


class KitMaking:
    def __init__(self, worker: Worker, events: Events, notices: Notices) -> None:
        self._worker, self._events, self._notices = worker, events, notices
        self._stack: LayerStack | None = None
        self._result: Result | None = None
        self._options: KitOptions | None = None
        self._made: Made | None = None
        self._meanwhile: Made | None = None
        """`_made` as it is drawn while the next is on its way."""
        self._nested: Nested | None = None
        self._warned: dict[str, tuple[str, ...] | None] = {}
        self._most_pieces = MOST_PIECES_UNASKED
        self.too_many: int | None = None
        """The count of pieces, while that keeps the work from starting."""
        self.failure: str | None = None

    @property
    def running(self) -> bool:
        return bool(self._worker.tasks)

    @property
    def made(self) -> Made | None:
        """None unless it is of the current layers and options."""
        made = self._made
        return made if made and made.stack is self._stack and made.kit.options == self._options else None

    @property
    def nested(self) -> Nested | None:
        """Likewise."""
        return self._nested if self._nested and self._nested.made is self.made else None

    @property
    def outdated(self) -> Nested | None:
        """The last sheets, while they wait only for the holes of edited pins."""
        last, options = self._nested, self._options
        if not (last and options and self.running and last.made.stack is self._stack):
            return None
        return last if automatic_pins(last.sheets.options) == automatic_pins(options) else None

    @property
    def editable(self) -> Kit | None:
        """What the next edit of pins starts from. It has all edits so far, though it may not be made yet."""
        shown = None if self._stack is None else self.shown_on(self._stack)
        return shown.kit if shown and shown.kit.options == self._options else None

    @property
    def is_unfinished(self) -> bool:
        """Whether work is left that only `resume` will start."""
        if self._stack is None or self._options is None or self.running:
            return False
        return (self.nested if self._options.sheet else self.made) is None

    def shown_on(self, stack: LayerStack) -> Made | None:
        """The last kit stays while its stack does and the next is on its way, or every pin would blink."""
        made = self.nested.with_misfits if self.nested else self.made
        if made is None and (self.running or self._stack is None):
            made = self._meanwhile
        return made if made and made.stack is stack else None

    def update(self, result: Result | None, options: KitOptions | None) -> None:
        """`result` is None while the layers are not those of the project."""
        self._result, stack = result, result.stack if result and options else None
        if stack is self._stack and options == self._options:
            return
        self._stack, self._options = stack, options
        if options is None:
            self._made = self._nested = None
        elif (made := self._made) and made.kit.options != options and _cuts_alike(made.kit.options, options):
            self._made = replace(made, kit=replace(made.kit, options=options))
        self._meanwhile = _awaiting(self._made, options) if self._made and options else None
        self._proceed()

    def resume(self) -> None:
        """After a cancel, or in spite of too many pieces."""
        if self.too_many:
            # With room to spare, or each small change would ask again.
            self._most_pieces = 2 * self.too_many
        self._proceed()

    def _proceed(self) -> None:
        stack, options, made = self._stack, self._options, self.made
        self.too_many = self.failure = None
        self._notices.dismiss(_KEY)
        if stack is None or options is None:
            self._stop()
        elif made is None and (count := int((stack.ring_areas > 0).sum())) > self._most_pieces:
            self.too_many = count
            self._notices.show(_KEY, Notice("warning", too_many_text(count), ("Make it anyway", self.resume)))
            self._stop()
        elif made is None:
            work = partial(_make, stack, options)
            self._worker.submit(_KEY, "Making the kit", work, self._kit_arrived, self._failed)
        elif options.sheet and self._result and self.nested is None:
            nest = partial(_nest, made, self._result, self._nested)
            self._worker.submit(_KEY, "Nesting", nest, self._sheets_arrived, self._failed)
        else:
            self._stop()
        self._announce()

    def _stop(self) -> None:
        if self.running:
            self._worker.cancel_all()

    def _kit_arrived(self, made: Made) -> None:
        self._made = self._meanwhile = made
        self._proceed()

    def _sheets_arrived(self, nested: Nested) -> None:
        self._nested = nested
        self._announce()

    def _failed(self, message: str) -> None:
        self.failure = message
        self._notices.error(_KEY, message)
        self._announce()

    def _announce(self) -> None:
        """A warning about the kit that was closed stays closed while pins are edited."""
        made, nested = None if self._stack is None else self.shown_on(self._stack), self.nested
        self._warn(_OF_KIT, made.kit.warnings if made else None)
        self._warn(_OF_SHEETS, nested.sheets.warnings if nested else None)
        self._warn(_MISFITS, (nested.refusal,) if nested and nested.refusal else None)
        self._events.emit(Change.KIT | Change.DISPLAY)

    def _warn(self, key: str, warnings: tuple[str, ...] | None) -> None:
        if not warnings:
            self._notices.dismiss(key)
        elif warnings != self._warned.get(key):
            self._notices.show(key, Notice("warning", " ".join(warnings)))
        self._warned[key] = warnings


def too_many_text(count: int) -> str:
    return (
        f"The kit would have {count:,} pieces, so it has not been made. "
        "Is the layer height the thickness of your material?"
    )


def _cuts_alike(old: KitOptions, new: KitOptions) -> bool:
    """Whether they differ only in how the pieces are laid out."""
    return replace(old, sheet=new.sheet, margin=new.margin, gap=new.gap) == new


def _of_pins(options: KitOptions) -> object:
    return options.pins, options.pin_wall, options.hide_ends


def _awaiting(made: Made, options: KitOptions) -> Made:
    """With the pins that `options` will give it, or with none if there is no telling."""
    from app.kit.drawing import rods_of
    from app.kit.pin_preview import preview_pins

    kit, old = made.kit, made.kit.options
    if old == options:
        return made
    is_edit = _cuts_alike(automatic_pins(old), automatic_pins(options))
    if is_edit and options.pins and options.pins_box in (None, kit.box):
        kit = preview_pins(kit, options)
    elif is_edit or _of_pins(old) != _of_pins(options):
        kit = replace(kit, dowels=())
    else:
        return made
    rods = rods_of(kit)
    places = {(rod.x, rod.y) for rod in rods}
    ends = [end for end in made.drawing.bare_ends if (end.x, end.y) in places]
    return replace(made, kit=kit, drawing=replace(made.drawing, rods=rods, bare_ends=ends))


def _make(stack: LayerStack, options: KitOptions, task: Task) -> Made:
    # Here, so that a window with no kit never loads shapely.
    from app.kit.drawing import kit_drawing, located_problems

    kit = kits.make_kit(stack, options, progress=task.progress, cancel=task.cancel)
    return Made(stack, kit, kit_drawing(kit, task.cancel), located_problems(kit, kit.problems))


def _nest(made: Made, result: Result, last: Nested | None, task: Task) -> Nested:
    from app.document.kit.misfits import misfit_problems, refusal_of
    from app.kit.drawing import SheetArrangement, located_problems
    from app.kit.nesting import nest, reused_layout

    last = last if last and last.made.stack is made.stack else None
    if last and (sheets := reused_layout(last.sheets, made.kit, task.cancel)) is not None:
        refusal = last.refusal
    else:
        sheets = nest(made.kit, progress=task.progress, cancel=task.cancel)
        refusal = refusal_of(sheets, result, task.cancel)
    # Measured once, and not on the window's thread.
    _ = sheets.used, sheets.cut_length
    with_misfits = made
    if sheets.misfits:
        problems = ProblemTable.concatenated([misfit_problems(sheets), made.kit.problems])
        with_misfits = replace(made, located=located_problems(made.kit, problems))
    return Nested(made, with_misfits, sheets, SheetArrangement(sheets, task.cancel), refusal)

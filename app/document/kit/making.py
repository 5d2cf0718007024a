"""The kit and the sheets of the current layers, as they are drawn."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.document.base.worker import Worker
from app.document.results.slicing import Slicing
from app.document.results.steps import Steps
from app.kit import Kit, KitOptions
from app.kit.sheets import Sheets
from app.kit.steps import PIECES, SHEETS, Cutting, Pieces, without_layout
from app.plate.kit_options import automatic_pins
from app.step import Context, Sliced, Step
from gpu_pipeline import LayerStack

if TYPE_CHECKING:
    from app.kit.drawing import SheetArrangement
    from viewer.scene.kit import KitDrawing

MOST_PIECES_UNASKED = 500
"""Nesting more takes minutes, and more often means a printer's layer height than a large kit."""


@dataclass(frozen=True, eq=False)
class DrawnKit:
    stack: LayerStack
    kit: Kit
    drawing: KitDrawing


@dataclass(frozen=True, eq=False)
class DrawnSheets:
    stack: LayerStack
    sheets: Sheets
    laid_out: SheetArrangement
    refusal: str | None
    """Names the pieces that fit no sheet."""


def _draw_kit(context: Context, _: object, sliced: Sliced, pieces: Pieces) -> DrawnKit:
    from app.kit.drawing import kit_drawing  # A window with no kit never loads shapely.

    return DrawnKit(sliced.stack, pieces.kit, kit_drawing(pieces.kit, context.cancel))


def _draw_sheets(context: Context, _: object, cutting: Cutting) -> DrawnSheets:
    from app.kit.drawing import SheetArrangement

    assert cutting.sheets is not None
    # Measured here, and not on the window's thread.
    _ = cutting.sheets.used, cutting.sheets.cut_length
    return DrawnSheets(
        cutting.stack, cutting.sheets, SheetArrangement(cutting.sheets, context.cancel), cutting.refusal
    )


DRAWN_KIT = Step(
    name="drawn kit",
    label=PIECES.label,
    run=_draw_kit,
    inputs=PIECES.inputs,
    needs=("slice", "pieces"),
    lane="kit",
)
DRAWN_SHEETS = Step(
    name="drawn sheets",
    label=SHEETS.label,
    run=_draw_sheets,
    inputs=lambda _, output: output.options.kit and output.options.kit.sheet,
    needs=("sheets",),
    lane="kit",
)


class KitMaking:
    def __init__(
        self,
        slicing: Slicing,
        steps: Steps,
        worker: Worker,
        is_at_rest: Callable[[], bool],
        events: Events,
        notices: Notices,
    ) -> None:
        """`is_at_rest` tells whether the layers that are shown are those of the project."""
        self._slicing, self._steps, self._worker, self._is_at_rest = slicing, steps, worker, is_at_rest
        self._events, self._notices = events, notices
        self._last_made: DrawnKit | None = None
        self._last_nested: DrawnSheets | None = None
        self._preview: tuple[object, DrawnKit] | None = None
        self._announced: object = None
        self._most_pieces = MOST_PIECES_UNASKED
        steps.may_run["kit"] = lambda: self._stack is not None and not self.too_many
        events.listen(Change.PROJECT | Change.RESULT | Change.FINDINGS | Change.ACTIVITY, self._update)

    @property
    def running(self) -> bool:
        return bool(self._worker.tasks)

    @property
    def made(self) -> DrawnKit | None:
        """None unless it is of the current layers and options."""
        return None if self._stack is None else self._steps.value(DRAWN_KIT)

    @property
    def nested(self) -> DrawnSheets | None:
        """None unless they are of the current layers and options."""
        return self._steps.value(DRAWN_SHEETS) if self.made else None

    @property
    def outdated(self) -> DrawnSheets | None:
        """The last sheets, while they wait only for the holes of edited pins."""
        last, options = self._last_nested, self._options
        if not (last and options and self.running and last.stack is self._stack):
            return None
        return last if automatic_pins(last.sheets.options) == automatic_pins(options) else None

    @property
    def editable(self) -> Kit | None:
        """What the next edit of pins starts from. It has all edits so far, though it may not be made yet."""
        shown, options = None if self._stack is None else self.shown_on(self._stack), self._options
        return shown.kit if shown and options and shown.kit.options == without_layout(options) else None

    @property
    def too_many(self) -> int | None:
        """The count of pieces, while that keeps the work from starting."""
        if self._stack is None or self._steps.value(PIECES) is not None:
            return None
        return count if (count := int((self._stack.ring_areas > 0).sum())) > self._most_pieces else None

    @property
    def failure(self) -> str | None:
        return next((text for step, text in self._steps.failures.items() if step.lane == "kit"), None)

    @property
    def is_unfinished(self) -> bool:
        """Whether work is left that only `resume` will start."""
        if self._stack is None or self._options is None or self.running:
            return False
        return (self.nested if self._options.sheet else self.made) is None

    def shown_on(self, stack: LayerStack) -> DrawnKit | None:
        """The last kit stays while its stack does and the next is on its way, or every pin would blink."""
        made, last, options = self.made, self._last_made, self._options
        if made is None and last and options and (self.running or self._stack is None):
            if self._preview is None or self._preview[0] != (last, options):
                self._preview = (last, options), _previewed(last, without_layout(options))
            made = self._preview[1]
        return made if made and made.stack is stack else None

    def resume(self) -> None:
        """After a cancel, or in spite of too many pieces."""
        if self.too_many:
            # With room to spare, or each small change would ask again.
            self._most_pieces = 2 * self.too_many
        self._steps.resume("kit")

    @property
    def _options(self) -> KitOptions | None:
        return self._slicing.job.output.options.kit

    @property
    def _stack(self) -> LayerStack | None:
        result = self._slicing.result
        return result.stack if result and self._options and self._is_at_rest() else None

    def _update(self) -> None:
        self._steps.start("kit")
        if self._options is None:
            self._last_made = self._last_nested = self._preview = None
        self._last_made, self._last_nested = self.made or self._last_made, self.nested or self._last_nested
        state = self._stack, self._options, self.made, self.nested, self.too_many, self.failure
        if state == self._announced:
            return
        self._announced = state
        self._notices.dismiss("kit")
        if self.too_many:
            self._notices.show(
                "kit", Notice("warning", too_many_text(self.too_many), ("Make it anyway", self.resume))
            )
        self._events.emit(Change.KIT | Change.DISPLAY)


def too_many_text(count: int) -> str:
    return (
        f"The kit would have {count:,} pieces, so it has not been made. "
        "Is the layer height the thickness of your material?"
    )


def _previewed(made: DrawnKit, options: KitOptions) -> DrawnKit:
    """With the pins that `options` will give it, or with none if there is no telling."""
    from app.kit.drawing import rods_of
    from app.kit.pin_preview import preview_pins

    kit, old = made.kit, made.kit.options
    if old == options:
        return made
    is_edit = automatic_pins(old) == automatic_pins(options)
    if is_edit and options.pins and options.pins_box in (None, kit.box):
        kit = preview_pins(kit, options)
    elif is_edit or (old.pins, old.pin_wall, old.hide_ends) != (
        options.pins,
        options.pin_wall,
        options.hide_ends,
    ):
        kit = replace(kit, dowels=())
    else:
        return made
    rods = rods_of(kit)
    places = {(rod.x, rod.y) for rod in rods}
    ends = [end for end in made.drawing.bare_ends if (end.x, end.y) in places]
    return replace(made, kit=kit, drawing=replace(made.drawing, dowels=rods, bare_ends=ends))

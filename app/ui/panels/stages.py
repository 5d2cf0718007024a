"""Steps through the stages of the current layer, and says what each holds."""

import math
from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.ui.widgets.controls import icon_button, label, show_text, text_button
from app.ui.widgets.inputs import ChoiceBox
from app.ui.widgets.layouts import PropertyTable, column, row
from app.wording import counted
from gpu_pipeline import Trace
from viewer.scene.traced import Step, Traced, steps_of

_NAMES = {
    "segments": "Segments",
    "cells": "Cells",
    "events": "Crossings",
    "stretches": "Windings",
    "pieces": "Kept or not",
    "rings": "Rings",
}
_HALTS = {
    "cut": "at the cut",
    "closure": "since the outline is not closed",
    "bin": "at the cells",
    "events": "at the crossings",
    "pieces": "at the windings",
    "settle": "which still moved points",
    "rings": "at the rings",
}


class StagesPanel(QWidget):
    """Shown only while the stages are."""

    def __init__(self, document: Document, save_reproducer: Callable[[], None]) -> None:
        super().__init__()
        self._document, tracing = document, document.tracing
        self.unions, self.steps = ChoiceBox({0: ""}), ChoiceBox({None: ""})
        self.unions.setAccessibleName("Union")
        self.unions.hide()
        self.unions.changed.connect(lambda union: tracing.go_to(Step(union, 0, "segments")))
        self.steps.setAccessibleName("Stage")
        self.steps.changed.connect(tracing.go_to)
        self.back = icon_button("chevron-left", "The stage before (,)", lambda: tracing.step(-1))
        self.on = icon_button("chevron-right", "The next stage (.)", lambda: tracing.step(1))
        tip = "Write this layer's segments, settings and adapter to a small file that holds no mesh"
        self.save = text_button("Reproducer…", save_reproducer, tip)
        self.account, self.halt = label(wrap=True), label(role="warning", wrap=True)
        self.segment = PropertyTable(["From", "To", "In steps", "Cut from", "Model"])
        self.notes = label(role="muted", wrap=True)
        heading = row(label("Stages", "heading"), None, self.save)
        stepper = row((self.steps, 1), self.back, self.on, spacing=1)
        texts = self.account, self.halt, self.segment, self.notes
        self.setLayout(column(heading, stepper, self.unions, *texts, spacing=3))
        document.events.listen(Change.DISPLAY | Change.LAYER | Change.RESULT | Change.ACTIVITY, self._show)
        self._show()

    def _show(self) -> None:
        tracing = self._document.tracing
        self.setVisible(tracing.is_on)
        if not tracing.is_on:
            return
        traced = tracing.drawn
        self.segment.show_values(self._segment_rows(traced) if traced else {})
        show_text(self.halt, _halt_text(traced) if traced else tracing.failure)
        show_text(self.notes, " ".join(traced.trace.notes) if traced else None)
        show_text(self.account, _account(traced) if traced else self._waiting_text())
        # The last trace's choices stay during a scrub, so that the controls do not flicker.
        has_choices = traced is not None or bool(self.steps.currentText())
        for control in (self.steps, self.unions, self.back, self.on):
            control.setEnabled(has_choices and self._document.result is not None)
        if traced is None:
            return
        trace, steps = traced.trace, steps_of(traced.trace)
        self.unions.set_choices({number: union.label for number, union in enumerate(trace.unions)})
        self.unions.show_value(traced.step.union)
        self.unions.setVisible(len(trace.unions) > 1)
        self.steps.set_choices(
            {step: _name(trace, step) for step in steps if step.union == traced.step.union}
        )
        self.steps.show_value(traced.step)
        self.back.setEnabled(traced.step != steps[0])
        self.on.setEnabled(traced.step != steps[-1])

    def _waiting_text(self) -> str | None:
        document = self._document
        if document.result is None or document.tracing.failure:
            return None
        if work := document.tracing.waits_for:
            return f"Waiting for “{work}” to end. Esc cancels it."
        return (
            "Not traced. Slice again to finish."
            if document.result.is_live and document.stale and not document.dragging
            else "Tracing…"
        )

    def _segment_rows(self, traced: Traced) -> dict[str, str | None]:
        if traced.picked is None:
            return {}
        decimals = max(0, math.ceil(-math.log10(traced.trace.resolution) - 1e-9))
        start, end = (
            f"{x:.{decimals}f}, {y:.{decimals}f}" for x, y in traced.segments[traced.picked].tolist()
        )
        steps = "\n".join(f"{x}, {y}" for x, y in traced.round.segments[traced.picked].tolist())
        source, part, origin = traced.source, self._document.tracing.picked_part, None
        if source and source.is_bridge:
            origin = "A bridge over a gap"
        elif source and source.triangle is not None:
            origin = f"Triangle {source.triangle:,}" + " of a negative" * source.is_negative
        return {
            "From": start,
            "To": end,
            "In steps": steps,
            "Cut from": origin,
            "Model": part.name if part else None,
        }


def _name(trace: Trace, step: Step) -> str:
    is_one_of_several = step.stage != "rings" and len(trace.unions[step.union].rounds) > 1
    return (
        f"Round {step.round + 1}: {_NAMES[step.stage].lower()}" if is_one_of_several else _NAMES[step.stage]
    )


def _account(traced: Traced) -> str:
    one, stage = traced.round, traced.step.stage
    if stage == "cells" and one.cells:
        loads = one.cells.loads
        return (
            f"{np.count_nonzero(loads):,} of {len(loads):,} hold segments, at most {loads.max(initial=0):,}."
        )
    if stage == "events" and one.events:
        crossings, rounded = one.events.crossings, one.events.crossings[one.events.rounded].sum()
        touches = f" Ends that touch a segment: {count:,}." if (count := one.events.touches.sum()) else ""
        return f"{counted(crossings.sum(), 'crossing')}, {rounded:,} of them rounded to the grid.{touches}"
    if stage == "stretches" and one.stretches:
        rule = traced.union.rule if traced.step.round == 0 else "positive"
        return f"On each side of a stretch, how often the outline winds round there. The rule is {rule}."
    if stage == "pieces" and one.stretches:
        kept = np.count_nonzero(one.stretches.kept)
        dropped = len(one.stretches.kept) - kept
        return f"{kept:,} kept as boundary, with material on their left, and {dropped:,} dropped."
    if stage == "rings":
        rings = traced.union.rings or ()
        return f"{counted(len(rings), 'ring')}, with {counted(sum(map(len, rings)), 'point')} in all."
    return f"{counted(len(one.segments), 'segment')}. Click one to see its ends and its triangle."


def _halt_text(traced: Traced) -> str | None:
    if (halt := traced.union.halt) is None:
        return None
    return f"The GPU stopped in round {halt.round + 1}, {_HALTS[halt.stage]}."

"""What the shown slice is compared with, and what that found."""

import numpy as np
from PySide6.QtWidgets import QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.document.results.comparison import Engines
from app.ui.descriptions import area_text, time_text, volume_text
from app.ui.widgets.controls import icon_button, label, show_text
from app.ui.widgets.inputs import NumberBox
from app.ui.widgets.layouts import PropertyTable, column, row
from app.wording import counted

_NOT_MADE_BY_GPU = 2
_UNPAINTED = "Click a problem to see it painted."


class ComparisonPanel(QWidget):
    """Shown only while there is a baseline. Its differences are in the list of problems."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, comparing = document, document.comparing
        tip = "A difference that is nowhere wider than this is dropped. Type 0 for the default"
        self.tolerance = NumberBox(0, 100, 0.01, " mm", decimals=4, tip=tip)
        self.tolerance.setSpecialValueText("Hairline")
        self.tolerance.setMinimumWidth(84)
        self.tolerance.changed.connect(lambda mm: comparing.set_tolerance(mm or None))
        self.end = icon_button("close", "Let the baseline go", comparing.end)
        self.state = label(role="muted", wrap=True)
        self.figures = PropertyTable(
            [
                "First",
                "Only in first",
                "Only in second",
                "This layer",
                "GPU time",
                "Fallback",
                "CPU time",
                "CPU ÷ GPU",
            ]
        )
        heading = row(label("Compared", "heading"), None, self.tolerance, self.end, spacing=2)
        self.setLayout(column(heading, self.figures, self.state, spacing=2))
        document.events.listen(
            Change.RUNS | Change.FINDINGS | Change.PROBLEMS | Change.LAYER | Change.ACTIVITY, self._show
        )
        self._show()

    def _show(self) -> None:
        document, baseline = self._document, self._document.runs.baseline
        self.setVisible(baseline is not None)
        if baseline is None:
            return
        comparing, index = document.comparing, document.cursor.index
        stacks = baseline.stack, document.result and document.result.stack
        self.tolerance.setSpecialValueText(
            "A pixel" if any(one and one.stored_masks for one in stacks) else "Hairline"
        )
        self.tolerance.show_value(comparing.tolerance or 0)
        values: dict[str, str] = {"First": f"{baseline.name}, {baseline.change}"}
        if found := comparing.found and comparing.found.comparison:
            slabs = found.slabs_of(index)
            areas = found.only_first.areas[slabs] + found.only_second.areas[slabs]
            here = area_text(areas.max()) + " differ" if areas.any() else "The same"
            if comparing.engines and comparing.engines.on_gpu.states[index] == _NOT_MADE_BY_GPU:
                here = "Not compared: the CPU made both"
            if len(found.differences):
                values["Only in first"] = volume_text(found.only_first_volume)
                values["Only in second"] = volume_text(found.only_second_volume)
            values["This layer"] = here
        if comparing.engines:
            values |= _times(comparing.engines)
        self.figures.show_values(values)
        table = document.problems.table
        is_unpainted = document.problems.is_compared and table and not table.is_difference.all()
        show_text(self.state, " ".join(filter(None, (self._state(), _UNPAINTED if is_unpainted else None))))

    def _state(self) -> str | None:
        document, comparing = self._document, self._document.comparing
        if comparing.shows_baseline:
            return "This is the baseline. Change something, or open another file."
        if comparing.found is None:
            if document.slicing.has_failed:
                return "Not compared, since the layers could not be made."
            is_coming = comparing.running or document.slicing.running or document.dragging
            return "Comparing…" if is_coming else "Not compared. Slice again to finish."
        if len(comparing.found.comparison.differences):
            return None
        redone = _redone(comparing.engines) if comparing.engines else 0
        if redone == len(comparing.found.comparison.second):
            return "Nothing was compared, since the GPU gave up on every layer."
        wider = f" wider than {comparing.tolerance:g} mm" if comparing.tolerance else ""
        return f"No difference{wider}{' in the layers that the GPU made' if redone else ''}."


def _redone(engines: Engines) -> int:
    return int(np.count_nonzero(engines.on_gpu.states == _NOT_MADE_BY_GPU))


def _times(engines: Engines) -> dict[str, str]:
    """The CPU's work on layers that the GPU gave up is no time of the GPU's, and spoils the ratio."""
    on_gpu, on_cpu = (stack.timings[-1].ms for stack in (engines.on_gpu, engines.on_cpu))
    if not (redone := _redone(engines)):
        return {
            "GPU time": time_text(on_gpu),
            "CPU time": time_text(on_cpu),
            "CPU ÷ GPU": f"{on_cpu / on_gpu:.2f}",
        }
    fallback = sum(one.ms for one in engines.on_gpu.timings if one.stage == "fallback")
    return {
        "GPU time": time_text(on_gpu - fallback),
        "Fallback": f"{time_text(fallback)}, {counted(redone, 'layer')}",
        "CPU time": time_text(on_cpu),
    }

"""The timings and counts of the recent slices."""

from collections import deque
from itertools import count
from typing import Any

from app.document.base.events import Change, Events
from app.writers.report import report_head
from gpu_pipeline import LayerStack

Run = dict[str, Any]
"""The head of a slice's report, with the run's number and its counts of layers."""

WHOLE = "slice"
"""The stage whose time is that of the whole slice."""
_MOST_KEPT = 5


class Runs:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._numbers = count(1)
        self.recent: deque[Run] = deque(maxlen=_MOST_KEPT)
        """The oldest run is first."""

    def record(self, stack: LayerStack, load_ms: float | None = None) -> Run:
        about = {
            "run": next(self._numbers),
            "layer_count": len(stack),
            "fallback_layers": len(stack.fallbacks),
        }
        self.recent.append(about | report_head(stack, load_ms=load_ms))
        self._events.emit(Change.RUNS)
        return self.recent[-1]

    def add_stage(self, run: Run, stage: str, ms: float) -> None:
        """Adds the time of later work, such as a check. It does not count towards the slice's total."""
        run["timings_ms"][stage], run["timing_clocks"][stage] = round(ms, 3), "wall"
        self._events.emit(Change.RUNS)

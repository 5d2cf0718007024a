"""Why the GPU gave up a layer, and how to say so."""

from dataclasses import dataclass

import numpy as np

from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.model.findings import Fallback
from gpu_pipeline.stages.common import RECORDS

CORRUPT = RECORDS.constant("CORRUPT")
_KINDS = {"open": "OPEN", "budget": "OVER_BUDGET", "self-check": "FAILED_CHECK"}
_REASONS = {
    "open": "Open contour: the GPU found the layer's outline not closed.",
    "budget": "Too crowded: so many segments meet in one place that the GPU's work budget was passed.",
    "capacity": "Too large: this one layer needs more device memory than the budget or the adapter allows.",
    "unsettled": "Not settled: rounding to the grid kept making new crossings.",
    "self-check": "Failed self-check: the GPU's result was not consistent, so it was thrown away.",
}


@dataclass(frozen=True)
class Failure:
    kind: str
    place: tuple[int, int] | None = None

    @staticmethod
    def of_layer(state: np.void) -> "Failure":
        """From the device's record of a layer that failed or did not settle."""
        kinds = (kind for kind, bit in _KINDS.items() if state["status"] & RECORDS.constant(bit))
        x, y = state["place"].tolist()
        return Failure("unsettled" if state["unsettled"] else next(kinds, "self-check"), (x, y))

    def explained(self, grid: Grid) -> Fallback:
        places = np.array([self.place] if self.place else [], int).reshape(-1, 2)
        return Fallback(self.kind, _REASONS[self.kind], grid.to_mm(places))

"""A stack's nesting, found on first use."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_transfers import taken_up
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.findings import Nesting
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.operations.nesting import find_nesting

OnSlicer = Callable[[Job, Callable[[], Nesting]], Nesting | None]
"""Does the work on the slicer that made the stack. None means that the slicer cannot."""


class LazyNesting:
    """Keeps its answer. A reused stack has the same one of these, so its nesting is found only once."""

    def __init__(self, on_slicer: OnSlicer, settings: Settings, grid: Grid, rings: Rings) -> None:
        self._on_slicer: OnSlicer | None = on_slicer
        self._settings, self._grid, self._rings = settings, grid, rings
        self._found: Nesting | None = None

    def __call__(self, cancel: CancelToken | None) -> Nesting:
        if self._found is None:
            job = Job("nesting", self._settings, None, cancel)
            work = partial(self._find, job)
            if (found := self._on_slicer(job, work) if self._on_slicer else None) is None:
                job.continue_on_cpu("The slicer is closed or busy.")
                found = work()
            self._found = found
        return self._found

    def __getstate__(self) -> dict[str, Any]:
        """A slicer cannot be pickled."""
        return vars(self) | {"_on_slicer": None}

    def _find(self, job: Job) -> Nesting:
        return find_nesting(job, self._grid, taken_up(job, self._rings))

"""A stack's nesting, found on first use."""

from functools import partial

from gpu_pipeline.batching.job import Job
from gpu_pipeline.batching.ring_transfers import taken_up
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.control import CancelToken
from gpu_pipeline.model.findings import Nesting
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.operations.nesting import find_nesting
from gpu_pipeline.service.slicer_link import SlicerLink


class LazyNesting:
    """Keeps its answer. A reused stack has the same one of these, so its nesting is found only once."""

    def __init__(self, link: SlicerLink, settings: Settings, grid: Grid, rings: Rings) -> None:
        self._link, self._settings, self._grid, self._rings = link, settings, grid, rings
        self._found: Nesting | None = None

    def __call__(self, cancel: CancelToken | None) -> Nesting:
        if self._found is None:
            job = Job("nesting", self._settings, None, cancel)
            self._found = self._link.run(job, partial(self._find, job))
        return self._found

    def _find(self, job: Job) -> Nesting:
        return find_nesting(job, self._grid, taken_up(job, self._rings))

"""A stack's masks, made a batch at a time as they are asked for."""

from collections.abc import Iterator
from functools import partial

from gpu_pipeline.batching.job import Job
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.control import CancelToken, Progress
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.mask_codes import CODES
from gpu_pipeline.model.masks import Mask, Screen
from gpu_pipeline.model.requirements import require_choice
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.operations.masking import Masking
from gpu_pipeline.service.slicer_link import SlicerLink


class MaskStream:
    """The slicer is held only during a batch, so a stream that is left half read blocks nothing."""

    def __init__(self, link: SlicerLink, settings: Settings, grid: Grid, rings: Rings) -> None:
        self._link, self._settings, self._grid, self._rings = link, settings, grid, rings

    def __call__(
        self,
        screen: Screen,
        code: str,
        layers: range | None,
        antialias: bool,
        progress: Progress | None,
        cancel: CancelToken | None,
    ) -> Iterator[Mask]:
        require_choice("code", code, CODES)
        count = self._rings.layer_count
        layers = range(count) if layers is None else layers
        if not isinstance(layers, range) or layers.step != 1 or not 0 <= layers.start <= layers.stop <= count:
            raise InputError(
                f"The layers must be a range within range({count}), in steps of 1, not {layers}."
            )
        masking = Masking(self._grid, self._rings, layers, screen, CODES[code], antialias=bool(antialias))
        job = Job("masks", self._settings, progress, cancel)
        job.expect_layers(len(layers))
        return self._masks(job, masking)

    def _masks(self, job: Job, masking: Masking) -> Iterator[Mask]:
        for window in masking.windows():
            while window.layers:
                work = partial(masking.first_masks, job, window)
                masks = work() if job.engine == "cpu" else self._link.run(job, work)
                window = window.part(len(masks), len(window.layers))
                for mask in masks:
                    job.cancel.raise_if_cancelled()
                    yield mask
                job.finish_layers(len(masks))

"""What a stack works out later, on the slicer that made it if it can: its nesting and its masks."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

from gpu_pipeline.batching.call import Call
from gpu_pipeline.batching.ring_transfers import taken_up
from gpu_pipeline.geometry.grid import Grid
from gpu_pipeline.geometry.rings import Rings
from gpu_pipeline.model.control import CancelToken, Progress
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.findings import Nesting
from gpu_pipeline.model.mask_codes import CODES
from gpu_pipeline.model.masks import Mask, Screen
from gpu_pipeline.model.requirements import require_choice
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.operations.masking import Masking
from gpu_pipeline.operations.nesting import find_nesting

Result = TypeVar("Result")
OnSlicer = Callable[[Call, Callable[[], Any]], Any]
"""Does some work on a slicer, or returns None if it cannot."""


class SlicerLink:
    def __init__(self, on_slicer: OnSlicer | None, settings: Settings, grid: Grid, rings: Rings) -> None:
        self._on_slicer, self._settings, self._grid, self._rings = on_slicer, settings, grid, rings
        self._nesting: Nesting | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A slicer cannot be pickled."""
        return vars(self) | {"_on_slicer": None}

    def nesting(self, cancel: CancelToken | None) -> Nesting:
        """Found once. A stack that comes from the cache has the same link, and so shares the answer."""
        if self._nesting is None:
            call = Call("nesting", self._settings, None, cancel)
            self._nesting = self.run(
                call, lambda: find_nesting(call, self._grid, taken_up(call, self._rings))
            )
        return self._nesting

    def masks(
        self,
        screen: Screen,
        code: str,
        layers: range | None,
        antialias: bool,
        progress: Progress | None,
        cancel: CancelToken | None,
    ) -> Iterator[Mask]:
        """The slicer is held only during a batch, so a stream that is left half read blocks nothing."""
        require_choice("code", code, CODES)
        count = self._rings.layer_count
        layers = range(count) if layers is None else layers
        if not isinstance(layers, range) or layers.step != 1 or not 0 <= layers.start <= layers.stop <= count:
            raise InputError(
                f"The layers must be a range within range({count}), in steps of 1, not {layers}."
            )
        masking = Masking(self._grid, self._rings, layers, screen, CODES[code], antialias=bool(antialias))
        call = Call("masks", self._settings, progress, cancel)
        call.expect_layers(len(layers))
        return self._masks(call, masking)

    def _masks(self, call: Call, masking: Masking) -> Iterator[Mask]:
        for window in masking.windows():
            while window.layers:
                work = partial(masking.first_masks, call, window)
                masks = work() if call.engine == "cpu" else self.run(call, work)
                window = window.part(len(masks), len(window.layers))
                for mask in masks:
                    call.cancel.raise_if_cancelled()
                    yield mask
                call.finish_layers(len(masks))

    def run(self, call: Call, work: Callable[[], Result]) -> Result:
        if self._on_slicer and (result := self._on_slicer(call, work)) is not None:
            return result
        call.continue_on_cpu("The slicer is closed or busy.")
        return work()

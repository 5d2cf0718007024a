"""One call to the slicer, with the engine and the device that it runs on."""

from collections.abc import Iterator
from contextlib import contextmanager

from gpu_pipeline.batching.pipeline import Pipeline
from gpu_pipeline.model.control import CancelToken, Progress, Tracker
from gpu_pipeline.model.settings import Settings
from gpu_pipeline.model.supports import reach_of
from gpu_pipeline.stages.common import RECORDS

_SPECK_MM, _FEWEST_SPECK_STEPS, _MOST_SPECK_STEPS = 0.1, 64, RECORDS.constant("MOST_MISDIRECTED")


class Call(Tracker):
    def __init__(
        self, name: str, settings: Settings, progress: Progress | None, cancel: CancelToken | None
    ) -> None:
        super().__init__(name, progress, cancel)
        self.settings = settings
        self.engine = settings.engine
        self.reach = reach_of(settings.supports)
        """What the check for unsupported material allows, in millimetres."""
        self.reason: str | None = None
        self.is_worth_retrying = False
        """Whether the device might do the work next time, though it could not now."""
        self.expects_checks = False
        """Whether to measure rings as they are made, which spares the first check a trip."""
        self.pipeline: Pipeline | None = None

    @property
    def gpu(self) -> Pipeline:
        assert self.pipeline is not None, "The cpu engine has no device."
        return self.pipeline

    @property
    def has_real_gpu(self) -> bool:
        """A software adapter works on the very cores that numpy would use."""
        return self.pipeline is not None and self.pipeline.adapter.kind != "software"

    @property
    def speck_steps(self) -> int:
        """The longest outline, in steps, of a speck that mere rounding can turn inside out."""
        return round(min(max(_SPECK_MM / self.settings.resolution, _FEWEST_SPECK_STEPS), _MOST_SPECK_STEPS))

    @contextmanager
    def under(self, settings: Settings) -> Iterator[None]:
        """Lets the operations within read one group's settings in place of the plate's."""
        outer, self.settings = self.settings, settings
        try:
            yield
        finally:
            self.settings = outer

    def continue_on_cpu(self, reason: str) -> None:
        """Switches to the CPU and forgets the counts, since the work starts over."""
        self.engine, self.reason, self.pipeline = "cpu", reason, None
        self.counts.clear()

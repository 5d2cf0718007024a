"""The way from a stack back to the slicer that made it, for what is worked out later."""

from collections.abc import Callable
from typing import Any, TypeVar

from gpu_pipeline.batching.job import Job

Result = TypeVar("Result")


class SlicerLink:
    def __init__(self, on_slicer: Callable[[Job, Callable[[], Any]], Any] | None) -> None:
        """`on_slicer` does some work there, or returns None if it cannot."""
        self._on_slicer = on_slicer

    def run(self, job: Job, work: Callable[[], Result]) -> Result:
        """On the slicer, or else on the CPU."""
        if self._on_slicer and (result := self._on_slicer(job, work)) is not None:
            return result
        job.continue_on_cpu("The slicer is closed or busy.")
        return work()

    def __reduce__(self) -> tuple[Any, ...]:
        """A slicer cannot be pickled."""
        return SlicerLink, (None,)

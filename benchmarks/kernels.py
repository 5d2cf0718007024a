"""The time of each kernel, by the device's clock."""

from collections.abc import Callable, Sequence
from functools import partial
from unittest.mock import patch

from benchmarks.measuring import print_table, require_engine
from benchmarks.regions import operations_on, stack_of
from benchmarks.workloads import Workload
from gpu_pipeline import LayerStack, Slicer
from gpu_pipeline.runtime.plan import Kernel
from gpu_pipeline.runtime.recording import Recording

_ROWS = 30
_RUNS = 3


def profile_kernels(slicer: Slicer, workloads: Sequence[Workload], largest: Workload) -> None:
    jobs: dict[str, Callable[[], LayerStack]] = {
        one.name: partial(stack_of, slicer, one) for one in workloads
    }
    jobs |= operations_on(slicer, stack_of(slicer, largest))
    with patch.object(Recording, "run", _run_as_stages):
        columns = [_kernel_times(job) for job in jobs.values()]
    names = sorted(
        {name for column in columns for name in column},
        key=lambda name: -sum(column.get(name, 0) / sum(column.values()) for column in columns),
    )
    rows = [[name, *(f"{column.get(name, 0):.2f}" for column in columns)] for name in names[:_ROWS]]
    rows.append(["all", *(f"{sum(column.values()):.2f}" for column in columns)])
    print_table("The dearest kernels, each timed in a pass of its own, ms", ["", *jobs], rows)


def _kernel_times(job: Callable[[], LayerStack]) -> dict[str, float]:
    """The times of the last of a few runs, by when the device's clock has risen."""
    stack = [require_engine(job()) for _ in range(_RUNS)][-1]
    return {timing.stage: timing.ms for timing in stack.timings if timing.clock == "device"}


def _run_as_stages(recording: Recording, stage: str, *kernels: Kernel) -> None:
    recording.commands += [(kernel.path, kernel) for kernel in kernels]

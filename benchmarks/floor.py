"""What a slice would take if its kernels took no time: the copies that any GPU slicer in Python must make."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.measuring import median_run, print_table
from benchmarks.slicing import time_slices
from benchmarks.workloads import Workload
from gpu_pipeline import Slicer, adapters
from gpu_pipeline.arrays.threads import start_copying
from gpu_pipeline.runtime.device import Device
from gpu_pipeline.runtime.recording import Recording
from gpu_pipeline.runtime.runner import Runner
from gpu_pipeline.stages.cut import FACES, VERTICES
from gpu_pipeline.stages.rings import POINTS


def measure_floor(slicer: Slicer, workloads: Sequence[Workload], repeats: int) -> None:
    head = ["", "floor of a first slice", "first slice", "floor of a re-slice", "its kernels", "re-slice"]
    runner = Runner(Device(adapters()[0]), 1 << 30)
    print_table("Floor, ms", head, (list(_row(slicer, runner, one, repeats)) for one in workloads))


def _row(slicer: Slicer, runner: Runner, workload: Workload, repeats: int) -> Iterator[object]:
    slices = time_slices(slicer, workload, "gpu", repeats)
    stack = slices.again.result
    points, made = np.ones_like(stack.points), runner.allocate(POINTS, len(stack.points))
    given = workload.vertices, workload.faces
    narrowed = [np.ones(table.shape, np.int32) for table in given]
    residents = [
        runner.allocate(array, len(table)) for array, table in zip((VERTICES, FACES), given, strict=True)
    ]
    # The low half of each number stands in for its rounding, which is free here.
    halves = [table.view(np.int32)[:, ::2] for table in given]

    def download() -> None:
        recording = Recording()
        recording.download(made, len(points), into=points)
        runner.run(recording)
        runner.finish_downloads()

    def upload_and_download() -> None:
        start_copying(list(zip(narrowed, halves, strict=True))).finish()
        for resident, table in zip(residents, narrowed, strict=True):
            runner.store(resident, table)
        download()

    yield from (workload.name, median_run(upload_and_download, repeats).ms, slices.first.ms)
    kernels = sum(timing.ms for timing in stack.timings if timing.clock == "device")
    yield from (median_run(download, repeats).ms, kernels, slices.again.ms)

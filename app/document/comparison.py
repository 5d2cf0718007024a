"""The same model sliced on the GPU and on the CPU."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from app.document.slicing import Result
from app.document.worker import Task
from gpu_pipeline import LayerscopeError, LayerStack, Progress, Slicer


@dataclass(frozen=True, eq=False)
class Comparison:
    on_gpu: LayerStack
    on_cpu: LayerStack
    differences: NDArray[np.float64]
    """For each layer, the area in mm² that only one of the two fills."""

    @property
    def worst_index(self) -> int:
        return int(self.differences.argmax())


def compare(slicer: Slicer, result: Result, task: Task) -> Comparison:
    def quarter(number: int) -> Progress:
        return lambda fraction: task.progress((number + fraction) / 4)

    def timed_slice(engine: str, progress: Progress) -> LayerStack:
        settings = replace(result.request.settings, engine=engine)
        slicer.warm_up(settings)
        slicer.clear_cache()
        return slicer.slice(result.solid, settings, progress, task.cancel)

    asked = result.request.settings.engine
    on_gpu = timed_slice("gpu" if asked == "cpu" else asked, quarter(0))
    if on_gpu.engine == "cpu":
        raise LayerscopeError(f"There is nothing to compare, since the GPU did not run. {on_gpu.reason}")
    on_cpu = timed_slice("cpu", quarter(1))
    only_gpu = slicer.difference(on_gpu, on_cpu, progress=quarter(2), cancel=task.cancel)
    only_cpu = slicer.difference(on_cpu, on_gpu, progress=quarter(3), cancel=task.cancel)
    return Comparison(on_gpu, on_cpu, only_gpu.areas + only_cpu.areas)

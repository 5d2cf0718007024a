"""python -m benchmarks.tracing --benchy FILE: the time to trace each layer in turn, as scrubbing does."""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks import workloads
from benchmarks.measuring import print_table, require_engine
from gpu_pipeline import LayerStack, Mesh, Settings, Slicer

_WARM_UP_LAYERS = 20


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.tracing")
    parser.add_argument("--benchy", type=Path, required=True, help="the 3DBenchy model")
    path = parser.parse_args().benchy
    with Slicer() as slicer:
        print_table(
            "Tracing every layer, ms",
            [
                "model",
                "on",
                "layers",
                "most segments",
                "most rounds",
                "median",
                "95th percentile",
                "worst",
                "a second",
            ],
            (_row(slicer, workload) for workload in (workloads.benchy(path), workloads.plate(path))),
        )


def _row(slicer: Slicer, workload: workloads.Workload) -> list[object]:
    mesh = Mesh(workload.vertices, workload.faces)
    stack = require_engine(slicer.slice(mesh, Settings(layer_height=workload.layer_height)))
    for index in range(0, len(stack), max(1, len(stack) // _WARM_UP_LAYERS)):
        slicer.trace(stack, index)
    ms = np.array([_ms_to_trace(slicer, stack, index) for index in range(len(stack))])
    sizes = (f"{stack.costs[name].max():,}" for name in ("segments", "rounds"))
    return [
        workload.name,
        stack.adapter,
        len(stack),
        *sizes,
        *np.percentile(ms, [50, 95, 100]),
        1000 / ms.mean(),
    ]


def _ms_to_trace(slicer: Slicer, stack: LayerStack, index: int) -> float:
    started = time.perf_counter()
    trace = slicer.trace(stack, index)
    ms = 1000 * (time.perf_counter() - started)
    if not trace.is_layer:
        raise SystemExit(f"The trace of layer {index + 1} does not end in its rings. {' '.join(trace.notes)}")
    return ms


if __name__ == "__main__":
    main()

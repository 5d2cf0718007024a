"""Offset and checks of every layer, against the peer."""

from collections.abc import Callable, Iterator

from benchmarks.measuring import median_run, print_table, require_engine, stage_times
from benchmarks.peer import CORES, OFFSET_MM, peer_runs
from benchmarks.workloads import Workload
from gpu_pipeline import LayerStack, Mesh, Settings, Slicer


def stack_of(slicer: Slicer, workload: Workload) -> LayerStack:
    return slicer.slice(Mesh(workload.vertices, workload.faces), Settings(layer_height=workload.layer_height))


def operations_on(slicer: Slicer, stack: LayerStack) -> dict[str, Callable[[], LayerStack]]:
    return {
        "offset": lambda: slicer.offset(stack, OFFSET_MM),
        "islands": lambda: slicer.check(stack, "islands"),
        "overhangs": lambda: slicer.check(stack, "overhangs"),
    }


def compare_regions(slicer: Slicer, workload: Workload, repeats: int) -> None:
    stack = stack_of(slicer, workload)
    print_table(
        f"Regions of {workload.name}",
        [
            "",
            "gpu, ms",
            f"peer on {CORES} cores, ms",
            "× peer",
            "found",
            "by the peer",
            "fallbacks",
            "stages, ms",
        ],
        _rows(slicer, workload, stack, repeats),
    )


def _rows(slicer: Slicer, workload: Workload, stack: LayerStack, repeats: int) -> Iterator[list[object]]:
    runs = {name: median_run(work, repeats) for name, work in operations_on(slicer, stack).items()}
    peer = peer_runs(workload, stack.z, list(runs))
    for name, run in runs.items():
        result = require_engine(run.result)
        found = float((result.ring_areas > 0).sum() if name == "islands" else result.areas.sum())
        times = [run.ms, peer[name].ms, peer[name].ms / run.ms]
        yield [name, *times, found, peer[name].total, len(result.fallbacks), stage_times(result)]

"""The three engines and the peer on the speed workloads."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.measuring import (
    Timed,
    digest,
    in_new_process,
    median_run,
    peak_host_bytes,
    print_table,
    require_engine,
    stage_times,
)
from benchmarks.peer import CORES, PeerRun, peer_runs
from benchmarks.workloads import Workload, with_holes
from gpu_pipeline import LayerStack, Mesh, Settings, Slicer

_MOST_VOLUME_DIFFERENCE = 1e-4
_MIB = 1 << 20
_REMOVED_TRIANGLES = 2_000


@dataclass(frozen=True)
class Slices:
    first: Timed[LayerStack]
    again: Timed[LayerStack]


def time_slices(slicer: Slicer, workload: Workload, engine: str, repeats: int) -> Slices:
    """A first slice starts from the arrays. A re-slice finds the mesh rounded and on the device."""
    settings = Settings(layer_height=workload.layer_height, engine=engine)
    latest: list[Mesh] = []

    def first_slice() -> LayerStack:
        latest[:] = [Mesh(workload.vertices, workload.faces)]
        return re_slice()

    def re_slice() -> LayerStack:
        return require_engine(slicer.slice(latest[0], settings))

    def forget() -> None:
        latest.clear()
        slicer.clear_cache()

    return Slices(median_run(first_slice, repeats, before=forget), median_run(re_slice, repeats))


def compare_engines(
    slicer: Slicer, workloads: Sequence[Workload], engines: Sequence[str], repeats: int
) -> None:
    for workload in workloads:
        slices = {
            engine: time_slices(slicer, workload, engine, repeats if engine == "gpu" else min(repeats, 3))
            for engine in engines
        }
        stack = slices[engines[0]].again.result
        peer = peer_runs(workload, stack.z, ["slice"])
        print_table(
            f"{workload.name}: {stack.triangles:,} triangles, {len(stack):,} layers, "
            f"{stack.counts['segments']:,} segments",
            ["", "first, ms", "× peer", "re-slice, ms", "× peer", "volume", "fallbacks", "digest"],
            _rows(workload, slices, peer),
        )
        print()
        for engine, both in slices.items():
            print(f"- {engine}, first: {stage_times(both.first.result)}")
            print(f"- {engine}, re-slice: {stage_times(both.again.result)}")
        volumes = [both.again.result.volume for both in slices.values()]
        volumes.append(peer["slice"].total * workload.layer_height)
        if max(volumes) - min(volumes) > _MOST_VOLUME_DIFFERENCE * max(volumes):
            raise SystemExit(f"The volumes of {workload.name} disagree: {volumes}")


def _rows(workload: Workload, slices: dict[str, Slices], peer: dict[str, PeerRun]) -> Iterator[list[object]]:
    peer_first, peer_again = peer["prepare"].ms + peer["slice"].ms, peer["slice"].ms
    for engine, both in slices.items():
        stack = both.again.result
        times = [both.first.ms, peer_first / both.first.ms, both.again.ms, peer_again / both.again.ms]
        yield [engine, *times, stack.volume, len(stack.fallbacks), digest(stack)]
    volume = peer["slice"].total * workload.layer_height
    yield [f"manifold3d, {CORES} cores", peer_first, "", peer_again, "", volume, "", ""]


def measure_fallback(slicer: Slicer, workloads: Sequence[Workload], repeats: int) -> None:
    runs = [
        [time_slices(slicer, one, "gpu", repeats) for one in (whole, with_holes(whole, _REMOVED_TRIANGLES))]
        for whole in workloads
    ]
    print_table(
        f"With {_REMOVED_TRIANGLES:,} random triangles removed; times in ms",
        ["", "whole re-slice", "re-slice", "ratio", "first slice", "flagged", "all reasons", "volume, ppm"],
        (_fallback_row(workload, *both) for workload, both in zip(workloads, runs, strict=True)),
    )
    print()
    for workload, (_, holed) in zip(workloads, runs, strict=True):
        print(f"- {workload.name}, first: {stage_times(holed.first.result)}")
        print(f"- {workload.name}, re-slice: {stage_times(holed.again.result)}")


def _fallback_row(workload: Workload, whole: Slices, holed: Slices) -> list[object]:
    stack, start = holed.again.result, time.perf_counter()
    explained = [index for index, fallback in stack.fallbacks.items() if "bridged" in fallback.reason]
    explaining_ms = 1000 * (time.perf_counter() - start)
    return [
        workload.name,
        whole.again.ms,
        holed.again.ms,
        holed.again.ms / whole.again.ms,
        holed.first.ms,
        f"{len(stack.fallbacks)} of {len(stack)}, {len(explained)} bridged",
        explaining_ms,
        1e6 * (stack.volume / whole.again.result.volume - 1),
    ]


def measure_memory(workloads: Sequence[Workload]) -> None:
    head = ["", "mesh and result", "peak host memory", "× that", "device memory, with the mesh"]
    rows = (in_new_process(_memory_row, workload) for workload in workloads)
    print_table("Memory of a first slice, MiB", head, rows)


def _memory_row(workload: Workload) -> list[object]:
    """For a new process, which holds no freed memory that the slice could take unseen."""
    settings, stacks = Settings(layer_height=workload.layer_height), []
    with Slicer(cache_bytes=0) as slicer:
        slicer.warm_up(settings)
        peak = peak_host_bytes(
            lambda: stacks.append(slicer.slice(Mesh(workload.vertices, workload.faces), settings))
        )
        data = workload.vertices.nbytes + workload.faces.nbytes + require_engine(stacks[0]).points.nbytes
        return [workload.name, data / _MIB, peak / _MIB, peak / data, slicer.device_bytes_used / _MIB]

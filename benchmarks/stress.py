"""How time grows with size and with awkward shapes, and how soon a cancel takes effect."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
import trimesh

from benchmarks import workloads
from benchmarks.measuring import median_run, print_table, require_engine
from benchmarks.slicing import time_slices
from benchmarks.workloads import Workload
from gpu_pipeline import Assembly, CancelledError, CancelToken, LayerStack, Mesh, Settings, Slicer

_CANCELS = 20


def measure_scaling(slicer: Slicer, repeats: int) -> None:
    lattice = workloads.lattice()
    pairs = {
        "triangles": (lattice, workloads.in_a_row(lattice, 10)),
        "layers": (lattice, replace(lattice, name="lattice at 0.01 mm", layer_height=0.01)),
        "segments of one circle": (workloads.huge_circle(100_000), workloads.huge_circle(1_000_000)),
        "islands": (workloads.islands(10_000), workloads.islands(100_000)),
        "segments of parts far apart": (workloads.far_apart(20_000), workloads.far_apart(200_000)),
        "slivers": (workloads.slivers(300), workloads.slivers(3_000)),
    }

    def rows() -> Iterator[list[object]]:
        for name, pair in pairs.items():
            small, large = (time_slices(slicer, workload, "gpu", repeats).first for workload in pair)
            flagged = f"{len(small.result.fallbacks)}, {len(large.result.fallbacks)}"
            device_mib = slicer.device_bytes_used / (1 << 20)
            yield [name, pair[1].name, small.ms, large.ms, large.ms / small.ms, flagged, device_mib]

    head = ["ten times the", "larger case", "before, ms", "after, ms", "×", "fallbacks", "device, MiB"]
    print_table("Scaling of a first slice", head, rows())


def measure_cancel(slicer: Slicer, workload: Workload) -> None:
    mesh, settings = Mesh(workload.vertices, workload.faces), Settings(layer_height=workload.layer_height)
    whole = median_run(lambda: slicer.slice(mesh, settings), 1, before=slicer.clear_cache).ms / 1000
    waits = [_cancel_wait(slicer, mesh, settings, delay) for delay in np.linspace(0, 0.9 * whole, _CANCELS)]
    print_table(
        f"From a cancel to the end of the call, at {_CANCELS} moments of a first slice of {workload.name}",
        ["median, ms", "longest, ms"],
        [[float(np.median(waits)), max(waits)]],
    )


def _cancel_wait(slicer: Slicer, mesh: Mesh, settings: Settings, delay: float) -> float:
    token, asked = CancelToken(), []

    def cancel() -> None:
        asked.append(time.perf_counter())
        token.cancel()

    slicer.clear_cache()
    timer = threading.Timer(delay, cancel)
    timer.start()
    with suppress(CancelledError):
        slicer.slice(mesh, settings, cancel=token)
    ended = time.perf_counter()
    timer.join()
    return max(0.0, 1000 * (ended - asked[0]))


def measure_parts(slicer: Slicer, workload: Workload) -> None:
    cube = trimesh.creation.box()
    large, settings = Mesh(workload.vertices, workload.faces), Settings(layer_height=workload.layer_height)
    steps = count(2)

    def moved_beside_large() -> LayerStack:
        small = Mesh(cube.vertices + large.bounds[0] + (-next(steps), 0, 0.5), cube.faces)
        return require_engine(slicer.slice(Assembly([large, small]), settings))

    def rows() -> Iterator[list[object]]:
        yield [f"re-slice of {workload.name}", median_run(lambda: slicer.slice(large, settings), 5).ms]
        yield ["the same, with a cube beside it that has moved", median_run(moved_beside_large, 5).ms]
        for cubes in (1_000, 10_000):
            corners = 2 * np.c_[*np.divmod(np.arange(cubes), int(cubes**0.5)), np.zeros(cubes)]
            work = partial(slicer.slice, Assembly([Mesh(cube.vertices + one, cube.faces) for one in corners]))
            yield [f"first slice of {cubes:,} cubes", median_run(work, 5, before=slicer.clear_cache).ms]

    print_table("Assemblies", ["", "ms"], rows())

"""manifold3d doing the same jobs. It forks, so it runs in a process that has never had a device."""

import math
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from manifold3d import CrossSection, JoinType, Manifold, Mesh
from numpy.typing import NDArray

from benchmarks.measuring import in_new_process
from benchmarks.workloads import Workload

CORES = len(os.sched_getaffinity(0))
OFFSET_MM = 0.2
_ARC_TOLERANCE_MM = 0.005
_REPEATS = 3
# A run this long is made only once.
_LONG_MS = 1500
# Workers inherit this when they are forked, so no geometry is sent to them.
_shared: dict[str, Any] = {}


@dataclass(frozen=True)
class PeerRun:
    ms: float
    total: float
    """Summed over the layers: an area, or a number of islands."""


def peer_runs(workload: Workload, z: NDArray[np.float64], jobs: Sequence[str]) -> dict[str, PeerRun]:
    """prepare, and then any of: slice, offset, islands, overhangs."""
    return in_new_process(_run_jobs, workload, z, jobs)


def _run_jobs(workload: Workload, z: NDArray[np.float64], jobs: Sequence[str]) -> dict[str, PeerRun]:
    vertices, faces = workload.vertices.astype(np.float32), workload.faces.astype(np.uint32)

    def prepare() -> list[float]:
        _shared["solid"] = Manifold(Mesh(vertices, faces))
        return [_shared["solid"].num_tri()]

    runs = {"prepare": _median(prepare)}
    _shared.update(z=z + vertices[:, 2].min(), layer_height=workload.layer_height)
    layers = range(len(z))
    for job in jobs:
        if job != "slice" and "sections" not in _shared:
            _shared["sections"] = [_shared["solid"].slice(height) for height in _shared["z"]]
        runs[job] = _over_pool(_JOBS[job], layers)
    return runs


def _over_pool(work: Callable[[int], float], layers: range) -> PeerRun:
    with multiprocessing.get_context("fork").Pool(CORES) as pool:
        pool.map(time.sleep, [0.05] * CORES, chunksize=1)
        return _median(lambda: pool.map(work, layers, chunksize=2))


def _median(work: Callable[[], list[float]]) -> PeerRun:
    times: list[float] = []
    while len(times) < _REPEATS and max(times, default=0) < _LONG_MS:
        started = time.perf_counter()
        values = work()
        times.append(1000 * (time.perf_counter() - started))
    return PeerRun(statistics.median(times), sum(values))


def _delivered(section: CrossSection) -> float:
    """The rings are made but not sent to the parent process, which favours the peer."""
    section.to_polygons()
    return section.area()


def _grown(section: CrossSection, distance: float) -> CrossSection:
    sides = math.ceil(math.pi / math.acos(1 - min(_ARC_TOLERANCE_MM / distance, 1 / 40)))
    return section.offset(distance, JoinType.Round, quality=sides)


def _slice(layer: int) -> float:
    return _delivered(_shared["solid"].slice(_shared["z"][layer]))


def _offset(layer: int) -> float:
    return _delivered(_grown(_shared["sections"][layer], OFFSET_MM))


def _overhangs(layer: int) -> float:
    below, here = _shared["sections"][layer - 1], _shared["sections"][layer]
    return _delivered(here - _grown(below, _shared["layer_height"])) if layer else 0


def _islands(layer: int) -> float:
    """The polygons that one difference leaves whole. This is quicker than intersecting each."""
    below, here = _shared["sections"][layer - 1], _shared["sections"][layer]
    if layer == 0:
        return 0
    whole, left = ({_signature(part) for part in one.decompose()} for one in (here, here - below))
    return len(whole & left)


def _signature(part: CrossSection) -> tuple[float, ...]:
    return (*part.bounds(), round(part.area(), 7))


_JOBS = {"slice": _slice, "offset": _offset, "overhangs": _overhangs, "islands": _islands}

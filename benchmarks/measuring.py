"""Clocks, gauges and tables for the benchmarks."""

import hashlib
import multiprocessing
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Generic, TypeVar

import psutil

from gpu_pipeline import LayerStack

Result = TypeVar("Result")
# A run this long is measured well enough by itself.
_LONG_SECONDS = 3
# A GPU lowers its clock while the peer runs, and takes about this long to raise it again.
_WARM_UP_SECONDS = 1


@dataclass(frozen=True)
class Timed(Generic[Result]):
    ms: float
    result: Result


def median_run(work: Callable[[], Result], repeats: int, before: Callable[[], object] = int) -> Timed[Result]:
    """The median time after a warm-up, and the result of the last run."""
    times: list[float] = []
    warm_up = 0
    while not times or (len(times) < warm_up + repeats and times[-1] < _LONG_SECONDS):
        warm_up += sum(times) < _WARM_UP_SECONDS
        before()
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    counted = sorted(times[warm_up:] or times[-1:])
    return Timed(1000 * counted[len(counted) // 2], result)


def in_new_process(work: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def peak_host_bytes(work: Callable[[], object]) -> int:
    """How far the resident memory rises during the work, sampled every millisecond."""
    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def sample() -> None:
        while not done.wait(0.001):
            samples.append(process.memory_info().rss)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        work()
    finally:
        done.set()
        sampler.join()
    return max(samples) - samples[0]


def digest(stack: LayerStack) -> str:
    arrays = stack.points, stack.ring_offsets, stack.layer_offsets
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:12]


def stage_times(stack: LayerStack) -> str:
    """Device stages, which are part of the wall-clock stage named gpu, stand in brackets."""
    wall, device = (
        ", ".join(f"{one.stage} {one.ms:.1f}" for one in stack.timings[:-1] if one.clock == clock)
        for clock in ("wall", "device")
    )
    return f"{wall} [{device}]" if device else wall


def require_engine(stack: LayerStack) -> LayerStack:
    """A time taken from another engine than the one named would mislead."""
    if stack.reason:
        raise SystemExit(f"The {stack.settings.engine} engine did not run: {stack.reason}")
    return stack


def print_table(title: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, row by row."""
    print(f"\n## {title}\n")
    for row in (head, ["---"] * len(head)):
        print("|", " | ".join(row), "|")
    for cells in rows:
        texts = (f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
        print("|", " | ".join(texts), "|", flush=True)

"""python -m benchmarks.comparing --benchy FILE: the time to compare two plates of 16 Benchies."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from app.comparing import compare
from benchmarks import workloads
from benchmarks.measuring import median_run, print_table, require_engine, stage_times
from benchmarks.peer import CORES
from gpu_pipeline import Mesh, Settings, Slicer

_REPEATS = 5


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.comparing")
    parser.add_argument("--benchy", type=Path, required=True, help="3DBenchy, as STL or 3MF")
    parser.add_argument("--engine", default="gpu")
    given = parser.parse_args()
    with Slicer(cache_bytes=0) as slicer:
        print_table(
            f"Two plates compared on {CORES} cores, slices given, median ms",
            ["the second is", "on", "slabs", "ms", "places", "only first mm³", "only second mm³", "stages"],
            _rows(slicer, workloads.plate(given.benchy), given.engine),
        )


def _rows(slicer: Slicer, plate: workloads.Workload, engine: str) -> Iterator[list[object]]:
    settings, vertices = Settings(layer_height=plate.layer_height, engine=engine), plate.vertices
    first = require_engine(slicer.slice(Mesh(vertices, plate.faces), settings))
    changed = vertices.copy()
    changed[: len(vertices) // 16, :2] *= 1.01
    seconds = {
        "equal": (vertices, settings),
        "one part 1% wider": (changed, settings),
        "all moved by 0.1 mm": (vertices + np.array([0.1, 0, 0]), settings),
        "in layers of 0.15 mm": (vertices, replace(settings, layer_height=0.15)),
        "sliced on the CPU": (vertices, replace(settings, engine="cpu")),
    }
    for name, (own_vertices, own_settings) in seconds.items():
        second = require_engine(slicer.slice(Mesh(own_vertices, plate.faces), own_settings))
        timed = median_run(partial(compare, slicer, first, second), _REPEATS)
        found, slabs = timed.result, require_engine(timed.result.only_second)
        figures = timed.ms, len(found.differences), found.only_first_volume, found.only_second_volume
        yield [name, slabs.adapter or "the CPU", len(slabs), *figures, stage_times(slabs)]


if __name__ == "__main__":
    main()

"""python -m benchmarks.kit BUNNY: whole runs of `layerscope slice --sheet`, start-up included."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from manifold3d import Manifold, OpType

from app.writers import write_mesh
from benchmarks.measuring import print_table
from benchmarks.peer import CORES
from gpu_pipeline import Mesh

_KIT = "--sheet 300x200 --pins 4"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.kit")
    parser.add_argument("bunny", type=Path, help="the Stanford bunny, in metres")
    parser.add_argument("--engine", default="gpu")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(f"{CORES} cores")
    with TemporaryDirectory() as name:
        folder = Path(name)
        cases = {
            "bunny": (options.bunny, "--scale 700 --axis y --layer-height 3"),
            "bunny in card": (options.bunny, "--scale 700 --axis y --layer-height 0.25"),
            "100 cones": (_saved(_cones(), folder / "cones.stl"), "--layer-height 3"),
            "hollow ball": (_saved(_hollow_ball(), folder / "ball.stl"), "--layer-height 2 --kerf 0.2"),
        }
        print_table(
            f"{_KIT} --engine {options.engine}; the median of {options.repeats}",
            ["model", "pieces", "sheets", "used", "s", "CPU s", "of s, reading and slicing"],
            (
                [name, *_row(model, f"{flags} {_KIT} --engine {options.engine}", folder, options.repeats)]
                for name, (model, flags) in cases.items()
            ),
        )


def _row(model: Path, flags: str, folder: Path, repeats: int) -> list[object]:
    command = [sys.executable, "-m", "app", "slice", str(model), *flags.split(), "--json"]
    runs = []
    for _ in range(repeats):
        start, cpu = time.perf_counter(), _cpu_seconds()
        report = json.loads(subprocess.check_output([*command, "-o", str(folder / "kit.svg")]))
        slicing = (report["timings_ms"]["load"] + report["timings_ms"]["slice"]) / 1000
        runs.append([time.perf_counter() - start, _cpu_seconds() - cpu, slicing])
    kit = report["kit"]
    return [len(kit["pieces"]), kit["sheets"], f"{kit['used']:.0%}", *np.median(runs, axis=0).tolist()]


def _cpu_seconds() -> float:
    """The CPU time of the runs so far, with the processes that they started."""
    times = os.times()
    return times.children_user + times.children_system


def _cones() -> Manifold:
    """Five small pieces each, no two alike."""
    sizes = np.random.default_rng(0).uniform(4, 14, (100, 2))
    return Manifold.batch_boolean(
        [
            Manifold.cylinder(15, 1, 0.2, 48)
            .scale([*size, 1])
            .translate([index % 10 * 30, index // 10 * 30, 0])
            for index, size in enumerate(sizes)
        ],
        OpType.Add,
    )


def _hollow_ball() -> Manifold:
    return Manifold.sphere(90, 128) - Manifold.sphere(82, 128)


def _saved(solid: Manifold, path: Path) -> Path:
    mesh = solid.to_mesh64()
    write_mesh(Mesh(mesh.vert_properties[:, :3], mesh.tri_verts), path)
    return path


if __name__ == "__main__":
    main()

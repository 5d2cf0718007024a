"""python -m benchmarks.layers BENCHY: the time to choose adaptive layers, which the host does."""

import argparse
from pathlib import Path
from statistics import median

from trimesh.transformations import rotation_matrix

from benchmarks import workloads
from benchmarks.measuring import print_table
from benchmarks.peer import CORES
from gpu_pipeline import Mesh, Settings
from gpu_pipeline.model.control import Tracker
from gpu_pipeline.model.plate import Plate
from gpu_pipeline.operations.model_cut import ModelCut

_REPEATS = 15
_SETTINGS = Settings(adaptive=0.1, layer_height=0.3)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.layers")
    parser.add_argument("benchy", type=Path, help="the 3DBenchy model")
    path = parser.parse_args().benchy
    print_table(
        f"The stage `layers` on {CORES} cores, median ms",
        ["mesh", "triangles", "new or tilted", "moved and turned on the bed", "other settings"],
        map(_row, (workloads.benchy(path), workloads.plate(path))),
    )


def _row(workload: workloads.Workload) -> list[object]:
    turn, times = rotation_matrix(0.3, (0, 0, 1), (50, 20, 0)), []
    for _ in range(_REPEATS):
        mesh = Mesh(workload.vertices, workload.faces)
        times.append([_stage_ms(one) for one in (mesh, mesh.transformed(turn), mesh)])
    return [workload.name, f"{len(workload.faces):,}", *map(median, zip(*times, strict=True))]


def _stage_ms(mesh: Mesh) -> float:
    tracker = Tracker("slice")
    ModelCut(Plate.of([(mesh, {})], _SETTINGS), {}, tracker)
    return next(timing.ms for timing in tracker.timings() if timing.stage == "layers")


if __name__ == "__main__":
    main()

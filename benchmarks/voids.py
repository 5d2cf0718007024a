"""python -m benchmarks.voids BUNNY: the time to find traps and cups, and to drain them."""

import argparse
from dataclasses import replace
from pathlib import Path

import trimesh
from trimesh.transformations import translation_matrix

from benchmarks.measuring import median_run, print_table, require_engine
from benchmarks.peer import CORES
from gpu_pipeline import LayerStack, Mesh, Settings, Slicer

_REPEATS = 3


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.voids")
    parser.add_argument("bunny", type=Path, help="the Stanford bunny, which is scaled to 100 mm")
    parser.add_argument("--engine", default="gpu")
    given = parser.parse_args()
    bunny = trimesh.load_mesh(given.bunny, process=False)
    scale = 100 / float(bunny.extents[1])
    settings = Settings(layer_height=0.05, hollow=2, axis="y", scale=scale, engine=given.engine)
    with Slicer() as slicer:
        print_table(
            f"The hollow bunny on {CORES} cores, median ms",
            ["on", "layers", "hollowed", "traps and cups", "found", "and drained", "slid", "holes", "left"],
            [_row(slicer, Mesh(bunny.vertices, bunny.faces), settings)],
        )


def _row(slicer: Slicer, mesh: Mesh, settings: Settings) -> list[object]:
    def count_voids(stack: LayerStack) -> int:
        checks = {kind: require_engine(slicer.check(stack, kind)) for kind in ("traps", "cups")}
        return sum(len(slicer.places(stack, kind, flagged)) for kind, flagged in checks.items())

    # A stack keeps its voids, so each run gets a new one.
    stacks: list[LayerStack] = []
    found = median_run(
        lambda: count_voids(stacks.pop()),
        _REPEATS,
        lambda: stacks.append(slicer.slice(mesh, settings, remember=False)),
    )
    hollowed = median_run(lambda: slicer.slice(mesh, settings), _REPEATS, slicer.clear_cache)
    drained = median_run(lambda: slicer.slice(mesh, replace(settings, drain=3)), _REPEATS, slicer.clear_cache)
    stack = drained.result
    # Each run finds the mesh a millimetre further along the bed, and the last one's cavity and holes.
    meshes = [mesh]
    slid = median_run(
        lambda: slicer.slice(meshes[-1], replace(settings, drain=3)),
        _REPEATS,
        lambda: meshes.append(meshes[-1].transformed(translation_matrix((1 / settings.scale, 0, 0)))),
    )
    times = hollowed.ms, found.ms, found.result, drained.ms, slid.ms
    return [stack.adapter or "the CPU", len(stack), *times, len(stack.drilled), count_voids(stack)]


if __name__ == "__main__":
    main()

"""python -m benchmarks.hollowing BUNNY [BENCHY]: the time to hollow, and the wall that is left."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import trimesh
from numpy.typing import NDArray
from scipy.spatial import KDTree

from benchmarks.measuring import digest, median_run, print_table
from benchmarks.peer import CORES
from gpu_pipeline import LayerStack, Mesh, Settings, Slicer

_REPEATS, _MEASURED_POINTS, _LONGEST_EDGE = 5, 4000, 2.0


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.hollowing")
    parser.add_argument("bunny", type=Path, help="the Stanford bunny, which is scaled to 100 mm")
    parser.add_argument("benchy", type=Path, nargs="?", help="the 3DBenchy model")
    parser.add_argument("--engine", default="gpu")
    parser.add_argument("--wall", type=float, default=2.0)
    parser.add_argument("--measure", action="store_true", help="measure the wall against the mesh instead")
    given = parser.parse_args()
    settings = Settings(layer_height=0.05, hollow=given.wall, engine=given.engine)
    bunny = trimesh.load_mesh(given.bunny, process=False)
    models = [("bunny", bunny, replace(settings, axis="y", scale=100 / float(bunny.extents[1])))]
    models += [("benchy", trimesh.load_mesh(given.benchy, process=False), settings)] if given.benchy else []
    with Slicer(cache_bytes=0) as slicer:
        slicer.warm_up(settings)
        if given.measure:
            title, row = "mm from the cavity to the mesh", _walls
            columns = ["least", "1%", "median", "99%", "most"]
        else:
            title, row = f"median ms from a mesh in memory, on {CORES} cores", _times
            columns = ["on", "solid", "hollowed", "and checked", "ml saved", "digest"]
        rows = [[name, *row(slicer, model, settings)] for name, model, settings in models]
        print_table(f"A wall of {given.wall:g} mm: {title}", ["mesh", *columns], rows)


def _times(slicer: Slicer, model: trimesh.Trimesh, settings: Settings) -> list[object]:
    def sliced(wall: float | None = settings.hollow) -> LayerStack:
        return slicer.slice(Mesh(model.vertices, model.faces), replace(settings, hollow=wall))

    def checked() -> LayerStack:
        stack = sliced()
        for kind in ("traps", "cups"):
            slicer.check(stack, kind)
        return stack

    runs = [
        median_run(work, _REPEATS, slicer.clear_cache) for work in (lambda: sliced(None), sliced, checked)
    ]
    stack = runs[-1].result
    figures = stack.hollowed_volume / 1000, digest(stack)
    return [stack.adapter or "the CPU", *(run.ms for run in runs), *figures]


def _walls(slicer: Slicer, model: trimesh.Trimesh, settings: Settings) -> list[object]:
    mesh = Mesh(model.vertices, model.faces)
    solid, hollowed = (slicer.slice(mesh, one) for one in (replace(settings, hollow=None), settings))
    walls = distances_to(model, hollowed, cavity_points(solid, hollowed), (settings.hollow or 0) + 0.5)
    return [f"{wall:.3f}" for wall in np.percentile(walls, [0, 1, 50, 99, 100])]


def cavity_points(
    solid: LayerStack, hollowed: LayerStack, most: int = _MEASURED_POINTS
) -> NDArray[np.float64]:
    """A seeded choice of the corners and the middles of edges on the rings that hollowing added.

    Flagged layers are left out, since their surface is in part bridges, which the mesh does not have.
    """
    points = []
    for before, after in zip(solid, hollowed, strict=True):
        outer = {(len(ring), *ring.min(axis=0), *ring.max(axis=0)) for ring in before.rings}
        for ring in [] if after.fallback else after.rings:
            if (len(ring), *ring.min(axis=0), *ring.max(axis=0)) not in outer:
                both = np.concatenate([ring, (ring + np.roll(ring, 1, axis=0)) / 2])
                points.append(np.c_[both, np.full(len(both), after.z)])
    return np.random.default_rng(0).permutation(np.concatenate(points))[:most]


def distances_to(
    model: trimesh.Trimesh, stack: LayerStack, points: NDArray[np.float64], reach: float
) -> NDArray[np.float64]:
    """Each point's distance to the nearest triangle, or `reach` if that is less."""
    vertices = trimesh.transform_points(model.vertices, stack.transform)
    vertices, faces = trimesh.remesh.subdivide_to_size(vertices, model.faces, _LONGEST_EDGE)[:2]
    triangles = vertices[faces]
    nearby = KDTree(triangles.mean(axis=1)).query_ball_point(points, reach + _LONGEST_EDGE * 2 / 3)
    distances = []
    for point, near in zip(points, nearby, strict=True):
        closest = trimesh.triangles.closest_point(triangles[near], np.tile(point, (len(near), 1)))
        distances.append(np.nanmin(np.linalg.norm(closest - point, axis=1), initial=reach))
    return np.array(distances)


if __name__ == "__main__":
    main()

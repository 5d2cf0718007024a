"""How fast the window scrubs, and how long its thread is ever held.

python -m benchmarks.window scrub --benchy 3DBenchy.3mf [--workload benchy]    needs no Qt
python -m benchmarks.window stalls --benchy 3DBenchy.3mf
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
import wgpu

from app.document.worker import keep_responsive
from benchmarks import workloads
from benchmarks.workloads import Workload
from gpu_pipeline import Mesh, Settings, Slicer, adapters
from viewer.budget import drawing_budget
from viewer.cameras import OrbitCamera, PlanCamera
from viewer.layer_view import LayerView
from viewer.model_view import ModelView
from viewer.scene import Display, Scene
from viewer.surface import Surface
from viewer.view import View

WINDOW = (1600, 1000)
EACH_VIEW = (WINDOW[0] // 2, WINDOW[1])
# Name, display, whether it is a draft, and the share of the steps that it gets.
MODES = (
    ("scrubbing", Display(), True, 1),
    ("scrubbing, stacked contours", Display(contours=True), True, 1),
    ("full detail, as drawn at rest", Display(), False, 0.25),
)


def scrub(workload: Workload, steps: int) -> None:
    """A step is a layer not seen before, drawn in both views and read back to host memory.

    As in the window, each view has a thread, and begins its next picture as soon as it is free.
    """
    mesh = Mesh(workload.vertices, workload.faces)
    with Slicer() as slicer:
        stack = slicer.slice(mesh, Settings(layer_height=workload.layer_height))
        _ = stack.nesting, stack.areas, stack.ring_areas
    surface = Surface.of(mesh, stack.transform, drawing_budget())
    print(f"{len(stack)} layers; {len(surface.draft):,} triangles in a draft, {len(surface.full):,} at rest")
    views: list[tuple[View[Any], Any]] = [
        (LayerView(), PlanCamera.framing(surface.bounds)),
        (ModelView(), OrbitCamera().framing(surface.bounds, surface.radius)),
    ]
    print(f"Drawn by {wgpu.get_default_device().adapter.summary}")
    keep_responsive()
    with ThreadPoolExecutor(len(views)) as threads:

        def seconds_for(scenes: list[Scene], draft: bool) -> float:
            start = time.perf_counter()
            for drawing in [threads.submit(draw_all, view, camera, scenes, draft) for view, camera in views]:
                drawing.result()
            return time.perf_counter() - start

        for name, display, draft, share in MODES:
            indices = np.linspace(0, len(stack) - 1, max(int(steps * share), 3)).astype(int).tolist()
            scenes = [Scene(stack, surface, index, display=display) for index in indices]
            seconds_for([Scene(stack, surface, len(stack) // 2, display=display)], draft)
            rate = len(scenes) / seconds_for(scenes, draft)
            ms = [1000 * seconds_for([scene], draft) for scene in scenes]
            print(
                f"{name}: {rate:.1f} steps a second; a single step takes {np.median(ms):.1f} ms "
                f"(median), and at most {max(ms):.0f} ms"
            )


def draw_all(view: View[Any], camera: Any, scenes: list[Scene], draft: bool) -> None:
    for scene in scenes:
        view.draw(scene, camera, EACH_VIEW, draft=draft)


def stalls(workload: Workload, file: Path | None) -> None:
    """The gaps in a 1 ms timer on the UI thread, from opening a file until the last picture is shown.

    With no `file`, the workload is opened as a binary STL.
    """
    from benchmarks.driven_window import DrivenWindow

    with (
        tempfile.TemporaryDirectory() as folder,
        DrivenWindow(WINDOW, layer_height=workload.layer_height) as driven,
    ):
        path = file or Path(folder) / f"{workload.name}.stl"
        if file is None:
            trimesh.Trimesh(workload.vertices, workload.faces, process=False).export(path)
        edit = driven.document.edit
        for name, action in (
            ("load and slice", lambda: edit.open([path])),
            ("re-slice", lambda: edit.change_settings(layer_height=workload.layer_height * 1.1)),
        ):
            gaps, own_gaps = 1000 * np.diff(driven.run(action), axis=0).T
            print(
                f"{name}: {gaps.sum() / 1000:.1f} s; the UI thread was held for at most {gaps.max():.0f} ms, "
                f"or {own_gaps.max():.0f} ms without its waits for a free core"
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=("scrub", "stalls"))
    parser.add_argument("--workload", choices=("plate", "benchy", "lattice"), default="plate")
    parser.add_argument("--benchy", type=Path, help="the 3DBenchy model, which the plate is made of too")
    parser.add_argument("--steps", type=int, default=120)
    options = parser.parse_args()
    if options.workload == "lattice":
        workload = workloads.lattice()
    elif options.benchy is None:
        parser.error(f"the {options.workload} workload needs --benchy")
    else:
        workload = getattr(workloads, options.workload)(options.benchy)
    print(f"{workload.name}, {len(workload.faces):,} triangles, {WINDOW[0]}×{WINDOW[1]}, on {adapters()[0]}")
    if options.part == "scrub":
        scrub(workload, options.steps)
    else:
        stalls(workload, options.benchy if options.workload == "benchy" else None)


if __name__ == "__main__":
    main()

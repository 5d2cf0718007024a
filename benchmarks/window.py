"""How fast the window scrubs, and how long its thread is ever held.

python -m benchmarks.window scrub --benchy 3DBenchy.3mf [--workload benchy]    needs no Qt
python -m benchmarks.window stalls --benchy 3DBenchy.3mf
python -m benchmarks.window stalls --workload islands                          100,000 problems
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import trimesh
import wgpu

from app.document.base.worker import keep_responsive
from benchmarks import workloads
from benchmarks.workloads import Workload
from gpu_pipeline import LayerStack, Mesh, Settings, Slicer, adapters, toolkit
from viewer.geometry.cameras import OrbitCamera, PlanCamera
from viewer.geometry.section import SectionPlane
from viewer.scene import Display, Scene
from viewer.scene.problem_paint import ProblemPaint
from viewer.scene.surface import Surface, drawing_budget
from viewer.views.model_view import ModelView
from viewer.views.plan_views import LayerView

WINDOW = (1600, 1000)
EACH_VIEW = (WINDOW[0] // 2, WINDOW[1])
# Name, display, whether it is a draft, degrees that the camera turns in a step, and the share of the steps.
MODES = (
    ("scrubbing", Display(), True, 0, 1),
    ("scrubbing, with a section", Display(section=True), True, 0, 1),
    ("scrubbing while orbiting", Display(), True, 1, 1),
    ("scrubbing, the mesh", Display(mesh=True), True, 0, 1),
    ("scrubbing, stacked contours", Display(contours=True), True, 0, 1),
    ("full detail, as drawn at rest", Display(), False, 0, 0.25),
)
Step = tuple[Scene, float]
"""A scene, and the degrees by which the 3D camera is turned."""


def scrub(workload: Workload, steps: int) -> None:
    """A step is a layer not seen before, drawn in both views and read back to host memory. All checks are on.

    As in the window, each view has a thread, and begins its next picture as soon as it is free.
    """
    mesh = Mesh(workload.vertices, workload.faces)
    with Slicer() as slicer:
        stack = slicer.slice(mesh, Settings(layer_height=workload.layer_height))
        checks = {kind: slicer.check(stack, kind) for kind in toolkit.CHECKS}
        for one in (stack, *checks.values()):
            _ = one.nesting, one.areas, one.ring_areas
    surface, paint = Surface.of(mesh, stack.transform, drawing_budget()), row_for_each_outer(checks)
    first = Scene(stack, surface, len(stack) // 2, checks=checks, problems=paint)
    print(f"{len(stack)} layers, {len(stack.points):,} points, {len(paint.colour_of_row):,} problems")
    layer_view, plan = LayerView(), PlanCamera.framing(surface.bounds)
    model_view, orbit = ModelView(), OrbitCamera().framing(surface.bounds, surface.radius)
    print(f"Drawn by {wgpu.get_default_device().adapter.summary}")

    def draw_layers(run: list[Step], draft: bool) -> None:
        for scene, _ in run:
            layer_view.draw(scene, plan, EACH_VIEW, draft=draft)

    def draw_models(run: list[Step], draft: bool) -> None:
        for scene, turn in run:
            model_view.draw(scene, replace(orbit, azimuth=orbit.azimuth + turn), EACH_VIEW, draft=draft)

    keep_responsive()
    with ThreadPoolExecutor(2) as threads:

        def seconds_for(run: list[Step], draft: bool) -> float:
            start = time.perf_counter()
            for drawing in [threads.submit(draw, run, draft) for draw in (draw_layers, draw_models)]:
                drawing.result()
            return time.perf_counter() - start

        def report(name: str, run: list[Step], draft: bool) -> None:
            seconds_for([(replace(run[0][0], index=first.index), 0)], draft)
            rate = len(run) / seconds_for(run, draft)
            ms = [1000 * seconds_for([step], draft) for step in run]
            print(
                f"{name}: {rate:.1f} steps a second; a single step takes {np.median(ms):.1f} ms "
                f"(median), and at most {max(ms):.0f} ms"
            )

        for name, display, draft, turn, share in MODES:
            indices = np.linspace(0, len(stack) - 1, max(int(steps * share), 3)).astype(int).tolist()
            scenes = [replace(first, index=index, display=display) for index in indices]
            report(name, [(scene, turn * number) for number, scene in enumerate(scenes)], draft)
        shifts = np.linspace(-1, 1, max(steps // 4, 3)) * SectionPlane().reach(surface.bounds)
        whole = replace(first, index=len(stack) - 1, display=Display(section=True))
        cuts = [replace(whole, section_plane=SectionPlane(shift=shift)) for shift in shifts.tolist()]
        report("dragging the section", [(scene, 0) for scene in cuts], True)
        # The views know a stack by its identity, so they keep nothing from one copy for the next.
        copies = [Scene(replace(stack), surface, len(stack) - 1) for _ in range(max(steps // 4, 3))]
        report("a new stack at each step, with no checks", [(scene, 0) for scene in copies], True)


def row_for_each_outer(checks: dict[str, LayerStack]) -> ProblemPaint:
    """Every finding as a problem of its own. Added and removed material are not problems."""
    paint, regions = ProblemPaint.of_checks(checks), []
    counts: list[int] = []
    for flagged, _ in paint.regions:
        is_outer = flagged.ring_areas > 0
        rows = sum(counts) + np.cumsum(is_outer) - 1
        regions.append((flagged, np.where(is_outer, rows, rows[flagged.nesting.parents])))
        counts.append(int(is_outer.sum()))
    return replace(paint, regions=tuple(regions), colour_of_row=np.repeat(np.arange(len(counts)), counts))


def islands() -> Workload:
    """Cubes, 2,500 on every other layer. All but the lowest float."""
    cube = trimesh.creation.box()
    places = 2 * np.indices((50, 50, 41)).reshape(3, -1).T
    faces = cube.faces + len(cube.vertices) * np.arange(len(places))[:, None, None]
    return Workload("islands", (places[:, None] + cube.vertices).reshape(-1, 3), faces.reshape(-1, 3), 1.0)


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
        document, edit = driven.document, driven.document.edit
        for name, action in (
            ("load and slice", lambda: edit.open([path])),
            ("re-slice", lambda: edit.change_settings(layer_height=workload.layer_height * 1.1)),
            ("all checks", lambda: edit.change_checks(kinds=frozenset(toolkit.ALL_CHECKS))),
            ("another layer", lambda: document.cursor.go_to(document.cursor.count - 1)),
            ("a section", lambda: document.view.set_display(section=True)),
        ):
            gaps, own_gaps = 1000 * np.diff(driven.run(action), axis=0).T
            print(
                f"{name}: {gaps.sum() / 1000:.1f} s; the UI thread was held for at most {gaps.max():.0f} ms, "
                f"or {own_gaps.max():.0f} ms without its waits for a free core"
            )
        scene = driven.window.views.model.picture_scene
        print(
            f"{len(scene.problems.colour_of_row) if scene and scene.problems else 0:,} problems were painted"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=("scrub", "stalls"))
    parser.add_argument("--workload", choices=("plate", "benchy", "lattice", "islands"), default="plate")
    parser.add_argument("--benchy", type=Path, help="the 3DBenchy model, which the plate is made of too")
    parser.add_argument("--steps", type=int, default=120)
    options = parser.parse_args()
    if options.workload == "lattice":
        workload = workloads.lattice()
    elif options.workload == "islands":
        workload = islands()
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

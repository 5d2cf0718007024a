"""What a user waits for besides a clean mesh's slice.

python -m benchmarks.waits --benchy 3DBenchy.3mf --bunny stanford-bunny.obj [--profile] [ROW ...]
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import trimesh

from app.job import run
from app.plate.settings import Checks
from app.printers import load_printer
from app.problems import Located, check_problems
from app.projects import project_of
from app.writers import ExportOptions, export
from benchmarks import workloads
from benchmarks.measuring import digest, median_run, print_table, require_engine
from benchmarks.peer import CORES
from benchmarks.sampling import print_profile
from benchmarks.workloads import Workload
from gpu_pipeline import CancelToken, LayerStack, Mesh, Settings, Slicer, adapters, toolkit
from gpu_pipeline.arrays.processes import Pool
from gpu_pipeline.operations import outlining
from gpu_pipeline.runtime.recording import Outcome, Recording
from gpu_pipeline.runtime.runner import Runner

_PRINTER = "saturn-4-ultra"
_OF_SUPPORT = ["unsupported", "overloaded"]


@dataclass(frozen=True)
class Wait:
    work: Callable[[], object]
    before: Callable[[], object] = int
    """Runs untimed before the work, and leaves nothing of the last run that it could reuse."""
    found: Callable[..., object] = str


@dataclass
class Waits:
    slicer: Slicer
    benchy_path: Path
    bunny_path: Path
    engine: str
    folder: Path

    @cached_property
    def plate(self) -> Workload:
        return workloads.plate(self.benchy_path)

    def by_name(self) -> dict[str, Callable[[], Wait]]:
        pixel = load_printer(_PRINTER).pixel
        shapes = [kind for kind in toolkit.CHECKS if kind not in _OF_SUPPORT]
        faults = [kind for kind in shapes if toolkit.CHECKS[kind].is_fault]
        usual = [kind for kind, check in toolkit.CHECKS.items() if not check.resin]
        return {
            "islands": lambda: self.checked(self.plate, ["islands"], listed=False),
            "checks": lambda: self.checked(self.plate, shapes, pixel=pixel, resin=True),
            "faults": lambda: self.checked(self.plate, faults, pixel=pixel, resin=True),
            "holding": lambda: self.checked(self.plate, _OF_SUPPORT, pixel=pixel, resin=True),
            "overhangs": lambda: self.checked(workloads.lattice(), ["overhangs"]),
            "perforated": lambda: self.checked(workloads.perforated(), usual),
            "hollow": lambda: self.sliced(self.plate, hollow=1),
            "drain": self.drained,
            "holes": lambda: self.sliced(workloads.with_holes(self.plate, 2_000)),
            "dxf": partial(self.written, "dxf"),
            "3mf": partial(self.written, "3mf"),
            "open": partial(self.opened, "goo", []),
            "search": partial(self.opened, "goo", ["islands", "traps", "cups"]),
            "search-again": partial(self.opened, "goo", ["islands", "traps", "cups"], has_workers=True),
            "open-sl1": partial(self.opened, "sl1", []),
        }

    def stack_of(self, workload: Workload, **given: Any) -> LayerStack:
        self.slicer.clear_cache()
        settings = Settings(layer_height=workload.layer_height, engine=self.engine, **given)
        return require_engine(self.slicer.slice(Mesh(workload.vertices, workload.faces), settings))

    def sliced(self, workload: Workload, **given: Any) -> Wait:
        return Wait(partial(self.stack_of, workload, **given), found=digest)

    def drained(self) -> Wait:
        bunny = trimesh.load_mesh(self.bunny_path, process=False)
        workload = Workload("bunny", bunny.vertices, bunny.faces, 0.05)
        return self.sliced(workload, axis="y", scale=100 / float(bunny.extents[1]), hollow=2, drain=3)

    def checked(self, workload: Workload, kinds: list[str], listed: bool = True, **given: Any) -> Wait:
        stacks: list[LayerStack] = []

        def check() -> str:
            stack, counts = stacks.pop(), []
            for kind in kinds:
                flagged = require_engine(self.slicer.check(stack, kind))
                found = [check_problems(self.slicer, stack, kind, flagged, CancelToken())] if listed else []
                counts.append(len(Located.joined(found).table) if listed else len(flagged.ring_areas))
            return ", ".join(map(str, counts))

        return Wait(check, lambda: stacks.append(self.stack_of(workload, **given)))

    def written(self, extension: str) -> Wait:
        benchy, path = workloads.benchy(self.benchy_path), self.folder / f"layers.{extension}"
        write = partial(export, self.stack_of(benchy), path, model=Mesh(benchy.vertices, benchy.faces))
        return Wait(write, found=lambda _: f"{path.stat().st_size:,} bytes")

    def opened(self, extension: str, kinds: list[str], has_workers: bool = False) -> Wait:
        """From the Benchy's 12K printer file on disk to its layers, and their listed problems."""
        path, stack = self.folder / f"opened.{extension}", self.stack_of(workloads.benchy(self.benchy_path))
        export(stack, path, ExportOptions(printer=load_printer(_PRINTER)))

        def work() -> str:
            project = project_of([path]).with_settings(engine=self.engine)
            result = run(replace(project, checks=Checks(frozenset(kinds))), slicer=self.slicer)
            for made in (result.stack, *result.stack.checks.values()):
                require_engine(made)
            return f"{len(result.stack.points):,} points, {len(result.problems)} problems"

        def before() -> None:
            self.slicer.clear_cache()
            if not has_workers:
                old = outlining.OUTLINERS
                outlining.OUTLINERS = Pool(old.work, old._trial, old._libraries, old.weights)
                for process in list(old._started):
                    process.kill()

        return Wait(work, before)


def _device_work(work: Callable[[], object]) -> tuple[float, int]:
    """The kernels' time by the device's clock, which is the floor of the wait, and the round trips."""
    untimed, times = Runner.run, []

    def timed(runner: Runner, recording: Recording) -> Outcome:
        outcome = untimed(runner, recording)
        times.append(sum(outcome.device_ms.values(), 0.0))
        return outcome

    with patch.object(Runner, "run", timed):
        work()
    return sum(times, 0.0), len(times)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.waits")
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a name from the table; by default all")
    parser.add_argument("--benchy", type=Path, required=True, help="3DBenchy, as STL or 3MF")
    parser.add_argument("--bunny", type=Path, required=True, help="the Stanford bunny")
    parser.add_argument("--engine", default="gpu")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--profile", action="store_true", help="show where one more run spends its time")
    given = parser.parse_args()
    with Slicer(cache_bytes=0) as slicer, tempfile.TemporaryDirectory() as folder:
        slicer.warm_up(Settings(engine=given.engine))
        waits = Waits(slicer, given.benchy, given.bunny, given.engine, Path(folder)).by_name()
        if unknown := set(given.rows) - waits.keys():
            raise SystemExit(f"There is no row named {min(unknown)}. There are {', '.join(waits)}.")

        def rows() -> Iterator[list[object]]:
            for name in given.rows or waits:
                wait = waits[name]()
                timed = median_run(wait.work, given.repeats, wait.before)
                wait.before()
                yield [name, timed.ms, *_device_work(wait.work), wait.found(timed.result)]
                if given.profile:
                    wait.before()
                    print_profile(wait.work)

        on = "the CPU" if given.engine == "cpu" else adapters()[0]
        print_table(
            f"Waits on {on}, {CORES} cores", ["", "median, ms", "kernels, ms", "trips", "found"], rows()
        )


if __name__ == "__main__":
    main()

"""python -m benchmarks [--benchy FILE] [SECTION ...]"""

import argparse
import platform
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks import cold_start, differential, floor, kernels, regions, slicing, stress, workloads
from benchmarks.peer import CORES
from gpu_pipeline import Slicer, adapters

_SECTIONS = (
    "slicing",
    "floor",
    "kernels",
    "fallback",
    "regions",
    "memory",
    "scaling",
    "parts",
    "cancel",
    "start",
)


def main() -> None:
    options = _parser().parse_args()
    if unknown := set(options.sections) - {*_SECTIONS, "differential", "quick"}:
        raise SystemExit(f"There is no section named {min(unknown)}.")
    if not adapters():
        raise SystemExit("No adapter was found. `layerscope devices` says what to install.")
    print(f"{adapters()[0]}, {adapters()[0].driver}; {CORES} cores; Python {platform.python_version()}")

    @cache
    def meshes() -> list[workloads.Workload]:
        public = [workloads.benchy(options.benchy), workloads.plate(options.benchy)] if options.benchy else []
        return [*public, workloads.lattice()]

    def largest() -> workloads.Workload:
        return max(meshes(), key=lambda workload: len(workload.faces))

    with Slicer(cache_bytes=0) as slicer:
        slicer.warm_up()

        def quick() -> None:
            """About a minute, for after every change to a kernel."""
            sections["kernels"]()
            slicing.compare_engines(slicer, meshes(), ["gpu"], options.repeats)
            sections["regions"]()

        sections: dict[str, Callable[[], None]] = {
            "slicing": lambda: slicing.compare_engines(slicer, meshes(), options.engines, options.repeats),
            "floor": lambda: floor.measure_floor(slicer, meshes(), options.repeats),
            "kernels": lambda: kernels.profile_kernels(slicer, meshes(), largest()),
            "quick": quick,
            "parts": lambda: stress.measure_parts(slicer, largest()),
            "fallback": lambda: slicing.measure_fallback(slicer, meshes(), options.repeats),
            "regions": lambda: regions.compare_regions(slicer, largest(), options.repeats),
            "memory": lambda: slicing.measure_memory(meshes()),
            "scaling": lambda: stress.measure_scaling(slicer, min(options.repeats, 3)),
            "cancel": lambda: stress.measure_cancel(slicer, largest()),
            "start": lambda: cold_start.measure_cold_start(options.benchy),
            "differential": lambda: differential.compare_random_layers(slicer, options.layers),
        }
        for name in options.sections or _SECTIONS:
            sections[name]()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Times the engine. Needs Linux.")
    parser.add_argument(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"{', '.join(_SECTIONS)} (the default), quick, differential",
    )
    parser.add_argument("--benchy", type=Path, help="the 3DBenchy model; without it, only generated meshes")
    parser.add_argument("--engines", type=lambda text: text.split(","), default=["gpu", "hybrid", "cpu"])
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--layers", type=int, default=1_000_000, help="for the differential test")
    return parser


if __name__ == "__main__":
    main()

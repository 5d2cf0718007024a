"""`layerscope slice` as a whole process."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import trimesh

from benchmarks.measuring import median_run, print_table


def measure_cold_start(benchy: Path | None) -> None:
    torus = trimesh.creation.torus(40, 20, major_sections=1000, minor_sections=1000)
    with TemporaryDirectory() as folder:
        path = Path(folder, "torus.stl")
        torus.export(path)
        command = [sys.executable, "-m", "app"]
        commands = {
            "slice": [*command, "slice", str(path)],
            "slice --engine cpu": [*command, "slice", str(path), "--engine", "cpu"],
            "devices": [*command, "devices"],
        }
        if benchy:
            to_file = ["--printer", "saturn-4-ultra", "-o", str(Path(folder, "benchy.goo"))]
            commands["slice, the Benchy to .goo"] = [*command, "slice", str(benchy.resolve()), *to_file]
        run = partial(subprocess.run, check=True, capture_output=True, cwd=Path(__file__).parents[1])
        print_table(
            f"Whole process, on a binary STL of {len(torus.faces):,} triangles",
            ["layerscope", "ms"],
            ([name, median_run(partial(run, words), 3).ms] for name, words in commands.items()),
        )

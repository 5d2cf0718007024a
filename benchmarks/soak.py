"""Slices, scrubs, and writes and opens a printer file, again and again. Shows whether memory stays flat.

python -m benchmarks.soak [--rounds 500]             the document and both views; needs no Qt
python -m benchmarks.soak [--rounds 500] --window    the same in the real window
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import trimesh
import wgpu

from app.document.document import Document
from app.printers import load_printer
from app.writers import ExportOptions, export
from benchmarks.driven_document import DrivenDocument
from gpu_pipeline import adapters
from resources.sample import sample_arrays

WINDOW = (1280, 720)
LAYER_HEIGHTS = (1.0, 1.5, 2.0)
STEPS_A_ROUND = 3
PRINTER = "saturn"
REPORTS = 10
MIB = 1 << 20
COLUMNS = ("host MiB", "slicer MiB", "device MiB", "device objects")


def memory(document: Document) -> tuple[float, ...]:
    """The device figures are of all buffers and textures, the slicer's and the pictures'."""
    alive = wgpu.diagnostics.object_counts.get_dict()["total"]
    slicer = document.slicer.device_bytes_used
    return psutil.Process().memory_info().rss / MIB, slicer / MIB, alive["resource_mem"] / MIB, alive["count"]


def soak(
    document: Document, run: Callable[[Callable[[], object]], object], rounds: int, folder: Path
) -> None:
    def load(path: Path, layer_height: float) -> None:
        document.edit.change_settings(layer_height=layer_height)
        document.edit.open([path])

    vertices, faces = sample_arrays()
    samples = []
    print(f"{'round':>6}" + "".join(f"{name:>16}" for name in COLUMNS))
    for number in range(1, rounds + 1):
        # No two rounds have the same mesh, so no cache can spare one its work.
        path = folder / f"part-{number % 4}.stl"
        trimesh.Trimesh(vertices + np.array([number / 100, 0, 0]), faces, process=False).export(path)
        run(partial(load, path, LAYER_HEIGHTS[number % len(LAYER_HEIGHTS)]))
        if document.result is None or document.result.stack.engine != "gpu":
            raise SystemExit(f"Round {number} was not sliced on the GPU.")
        for step in range(STEPS_A_ROUND):
            run(partial(document.cursor.go_to, (number + 7 * step) % document.cursor.count))
        printed = folder / f"print-{number % 4}.ctb"
        export(document.result.stack, printed, ExportOptions(printer=load_printer(PRINTER)))
        run(partial(document.edit.open, [printed]))
        if document.result.stack.stored_masks is None:
            raise SystemExit(f"Round {number} did not open its printer file.")
        samples.append(memory(document))
        if number % max(rounds // REPORTS, 1) == 0:
            print(f"{number:>6}" + "".join(f"{value:>16,.1f}" for value in samples[-1]), flush=True)
    later = np.array(samples[rounds // 2 :])
    slopes = np.polyfit(np.arange(len(later)), later, 1)[0] * 100
    print("Growth for each 100 rounds, over the second half:")
    print(f"{'':>6}" + "".join(f"{slope:>+16,.1f}" for slope in slopes))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=500)
    parser.add_argument("--window", action="store_true")
    options = parser.parse_args()
    print(f"{options.rounds} rounds on {adapters()[0]}")
    if options.window:
        from benchmarks.driven_window import DrivenWindow
    with (
        tempfile.TemporaryDirectory() as folder,
        DrivenWindow(WINDOW) if options.window else DrivenDocument(WINDOW) as driven,
    ):
        soak(driven.document, driven.run, options.rounds, Path(folder))


if __name__ == "__main__":
    main()

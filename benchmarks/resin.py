"""python -m benchmarks.resin BENCHY: 12K printer files, from a mesh in memory to a closed file."""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from app.printers import Printer, load_printer
from app.writers import ExportOptions, export
from app.writers.preview import preview
from benchmarks import workloads
from benchmarks.measuring import median_run, print_table, require_engine
from benchmarks.peer import CORES
from gpu_pipeline import LayerStack, Mesh, Settings, Slicer, adapters, toolkit

_PRINTER = "saturn-4-ultra"
_FILES = ["goo", "pwmx", "ctb", "sl1", "zip"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.resin")
    parser.add_argument("benchy", type=Path, help="the 3DBenchy model")
    parser.add_argument("--engines", type=lambda text: text.split(","), default=["gpu"])
    parser.add_argument("--files", type=lambda text: text.split(","), default=_FILES)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print(f"{adapters()[0] if adapters() else 'No adapter'}; {CORES} cores")
    benchy = workloads.benchy(options.benchy)
    print_table(
        "The Benchy at 11520 × 5120 and 0.05 mm, with anti-aliasing",
        ["engine", "file", "layers", "ms", "of which slicing", "preview alone", "layers/s", "CPU s", "MB"],
        (row for engine in options.engines for row in _rows(benchy, engine, options.files, options.repeats)),
    )


def _rows(benchy: workloads.Workload, engine: str, files: list[str], repeats: int) -> Iterator[list[object]]:
    settings = Settings(layer_height=0.05, engine=engine)
    with Slicer(cache_bytes=0) as slicer, TemporaryDirectory() as folder:
        slicer.warm_up(settings)
        for ending in files:
            path, printer = Path(folder) / f"benchy.{ending}", _printer_for(ending)

            def run(path: Path = path, printer: Printer = printer) -> tuple[LayerStack, float]:
                start = time.process_time()
                stack = require_engine(slicer.slice(Mesh(benchy.vertices, benchy.faces), settings))
                export(stack, path, ExportOptions(printer=printer))
                return stack, time.process_time() - start

            timed = median_run(run, repeats, partial(path.unlink, missing_ok=True))
            stack, cpu_seconds = timed.result
            bounds, start = toolkit.stack_bounds(stack), time.perf_counter()
            preview(stack, range(len(stack)), bounds)
            preview_ms = 1000 * (time.perf_counter() - start)
            if engine != "cpu":
                _require_gpu_masks(stack, printer, printer.file_format.code)
            times = [timed.ms, stack.timings[-1].ms, preview_ms, f"{1000 * len(stack) / timed.ms:,.0f}"]
            yield [engine, f".{ending}", len(stack), *times, cpu_seconds, path.stat().st_size / 1e6]


def _printer_for(ending: str) -> Printer:
    """Every format gets the same screen, though no printer that takes Anycubic's or .ctb has one so fine."""
    return replace(load_printer(_PRINTER), format="sl1" if ending == "zip" else ending, tilts=False)


def _require_gpu_masks(stack: LayerStack, printer: Printer, code: str) -> None:
    x, y = toolkit.stack_bounds(stack).mean(axis=0)
    for mask in stack.masks(printer.screen((x, y)), code):
        if mask.source != "gpu":
            raise SystemExit(f"The GPU did not make the mask of layer {mask.index}: {mask.reason}")


if __name__ == "__main__":
    main()

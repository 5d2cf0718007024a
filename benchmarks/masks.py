"""python -m benchmarks.masks BENCHY: masks for a 12K screen, from a mesh in memory to a closed file."""

import argparse
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import trimesh

from app.writers import ExportOptions, export
from benchmarks import workloads
from benchmarks.measuring import in_new_process, median_run, peak_host_bytes, print_table, require_engine
from benchmarks.peer import CORES
from gpu_pipeline import LayerStack, Mask, Mesh, Screen, Settings, Slicer, adapters, toolkit

_SCREEN = Screen(pixels=(11520, 5120), pitch=(0.019, 0.024), across="-x")
_LAYER_HEIGHT = 0.05


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.masks")
    parser.add_argument("benchy", type=Path, help="the 3DBenchy model")
    parser.add_argument("--engines", type=lambda text: text.split(","), default=["gpu", "cpu"])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--lattice-layers", type=int, nargs="*", default=[4, 40])
    options = parser.parse_args()
    print(f"{adapters()[0] if adapters() else 'No adapter'}; {CORES} cores")
    benchy = workloads.benchy(options.benchy)
    print_table(
        "The Benchy at 11520 × 5120, with anti-aliasing",
        ["engine", "output", "ms", "of which slicing", "layers/s", "MB", "digest of the masks"],
        (row for engine in options.engines for row in _speeds(benchy, engine, options.repeats)),
    )
    print_table(
        "Host memory added by exporting a screen full of 1 mm lattice, MB",
        ["engine", "output", *(f"{count} layers" for count in options.lattice_layers)],
        (
            [
                engine,
                name,
                *(in_new_process(_added_bytes, engine, name, one) / 1e6 for one in options.lattice_layers),
            ]
            for engine in options.engines
            for name in _OUTPUTS
        ),
    )


def _masks(stack: LayerStack, code: str) -> Iterator[Mask]:
    x, y = stack.to_mm(toolkit.column_bounds(stack.points)).mean(axis=0)
    for mask in stack.masks(replace(_SCREEN, point=(x, y)), code):
        if mask.reason:
            raise SystemExit(f"Layer {mask.index} was not made by the {stack.engine} engine: {mask.reason}")
        yield mask


def _write_runs(code: str, stack: LayerStack, folder: Path) -> Path:
    with (folder / "runs").open("wb") as file:
        file.writelines(mask.data for mask in _masks(stack, code))
    return folder / "runs"


def _write_zip(stack: LayerStack, folder: Path) -> Path:
    """Its pixels are square, so it takes the finer pitch, or for the lattice the one that fits."""
    pixel = min(pitch for pitch in _SCREEN.pitch if pitch * _SCREEN.pixels[1] > stack.size[1])
    return export(
        stack, folder / "masks.zip", ExportOptions(pixel_size=pixel, image_size=_SCREEN.pixels)
    ).path


_OUTPUTS: dict[str, tuple[Callable[[LayerStack, Path], Path], str]] = {
    **{
        f"{code.title()} runs": (partial(_write_runs, code), code)
        for code in ("elegoo", "anycubic", "chitubox")
    },
    "PNG zip": (_write_zip, "zlib"),
}


def _speeds(workload: workloads.Workload, engine: str, repeats: int) -> Iterator[list[object]]:
    settings = Settings(layer_height=_LAYER_HEIGHT, engine=engine)
    with Slicer(cache_bytes=0) as slicer, TemporaryDirectory() as folder:
        slicer.warm_up(settings)

        def clear() -> None:
            for file in Path(folder).iterdir():
                file.unlink()

        for name, (write, code) in _OUTPUTS.items():

            def run(write: Callable[[LayerStack, Path], Path] = write) -> tuple[LayerStack, Path]:
                stack = require_engine(slicer.slice(Mesh(workload.vertices, workload.faces), settings))
                return stack, write(stack, Path(folder))

            timed = median_run(run, repeats, clear)
            stack, path = timed.result
            digest = hashlib.sha256(b"".join(mask.data for mask in _masks(stack, code))).hexdigest()[:12]
            rate = f"{1000 * len(stack) / timed.ms:,.0f}"
            yield [engine, name, timed.ms, stack.timings[-1].ms, rate, path.stat().st_size / 1e6, digest]


def _added_bytes(engine: str, output: str, layers: int) -> int:
    """Bars of 0.3 mm cross at every millimetre, and leave 26,000 holes."""
    height = layers * _LAYER_HEIGHT
    bounds = [[(x, 0, 0), (x + 0.3, 122.3, height)] for x in range(219)]
    bounds += [[(0, y, 0), (218.3, y + 0.3, height)] for y in range(123)]
    corners = np.concatenate([trimesh.creation.box(bounds=one).triangles for one in np.array(bounds)])
    lattice = Mesh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
    with Slicer() as slicer, TemporaryDirectory() as folder:
        settings = Settings(layer_height=_LAYER_HEIGHT, engine=engine)
        stack = require_engine(slicer.slice(lattice, settings))
        return peak_host_bytes(lambda: _OUTPUTS[output][0](stack, Path(folder)))


if __name__ == "__main__":
    main()

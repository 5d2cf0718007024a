"""python -m benchmarks.resin_peer: a lopsided part's masks beside those of `prusa-slicer`, which it runs."""

import subprocess
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
import trimesh
from manifold3d import Manifold
from numpy.typing import NDArray
from PIL import Image

from app.printers import Printer, load_printer
from app.readers import read_model
from app.writers import ExportOptions, export
from benchmarks.measuring import print_table
from gpu_pipeline import Settings, Slicer

_LAYER_HEIGHT = 0.05
# Said again here, so that a mistake in a printer's file shows as a difference.
_PEER_DISPLAYS = {
    "saturn-4-ultra": (11520, 5120, 218.88, 122.88, "landscape"),
    "sl1s": (2560, 1620, 128, 81, "portrait"),
}


def main() -> None:
    with TemporaryDirectory() as name:
        model = Path(name) / "part.stl"
        _lopsided().export(model)
        print_table(
            "Our masks less PrusaSlicer's. Boxes are top, left, bottom and right.",
            ["printer", "layer", "its box", "box, px", "centre, px", "area, %", "worst grey", "if mirrored"],
            (row for printer in _PEER_DISPLAYS for row in _rows(model, load_printer(printer))),
        )


def _lopsided() -> trimesh.Trimesh:
    """A plate with a round hole and a corner cut off, and a post on another corner."""
    plate = Manifold.cube((30, 20, 0.1)) - Manifold.cylinder(1, 3, quality=48).translate((21, 7, 0))
    plate -= Manifold.cube((20, 20, 1)).rotate((0, 0, -25)).translate((19, 22, 0))
    mesh = (plate + Manifold.cube((4, 5, 0.2)).translate((0, 15, 0))).translate((7, -40, 0)).to_mesh()
    return trimesh.Trimesh(mesh.vert_properties, mesh.tri_verts)


def _rows(model: Path, printer: Printer) -> Iterator[list[object]]:
    with Slicer() as slicer:
        stack = slicer.slice(read_model(model).solid, Settings(layer_height=_LAYER_HEIGHT))
        path = export(stack, model.with_name("ours.sl1"), ExportOptions(printer=printer)).path
    for number, (ours, its) in enumerate(
        zip(_masks(path), _masks(_peer(model, printer.name)), strict=True), 1
    ):
        yield [
            printer.name,
            number,
            _box(its).tolist(),
            (_box(ours) - _box(its)).tolist(),
            (_centre(ours) - _centre(its)).round(3).tolist(),
            f"{100 * (ours.sum() / its.sum() - 1):+.4f}",
            *(np.abs(one - its).max() for one in (ours, ours[:, ::-1])),
        ]


def _peer(model: Path, printer: str) -> Path:
    across, down, width, depth, orientation = _PEER_DISPLAYS[printer]
    options = f"""
        --export-sla --printer-technology SLA --display-pixels-x {across} --display-pixels-y {down}
        --display-width {width} --display-height {depth} --display-orientation {orientation}
        --bed-shape 0x0,{width}x0,{width}x{depth},0x{depth} --center {width / 2},{depth / 2}
        --layer-height {_LAYER_HEIGHT} --initial-layer-height {_LAYER_HEIGHT} --no-supports-enable
        --no-pad-enable --elefant-foot-compensation 0 --gamma-correction 1 --display-mirror-x
    """
    path = model.with_name("peer.sl1")
    subprocess.run(["prusa-slicer", *options.split(), "-o", path, model], check=True, capture_output=True)
    return path


def _masks(path: Path) -> Iterator[NDArray[np.int16]]:
    with ZipFile(path) as archive:
        for name in sorted(archive.namelist()):
            if name.endswith(".png") and "/" not in name:
                yield np.asarray(Image.open(BytesIO(archive.read(name))), np.int16)


def _box(mask: NDArray[np.int16]) -> NDArray[np.int64]:
    rows, columns = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    return np.array([rows[0], columns[0], rows[-1] + 1, columns[-1] + 1])


def _centre(mask: NDArray[np.int16]) -> NDArray[np.float64]:
    return np.array([np.average(np.arange(len(sums)), weights=sums) for sums in (mask.sum(1), mask.sum(0))])


if __name__ == "__main__":
    main()

"""python -m benchmarks.pins [BUNNY]: CPU time of `make_kit` with pins, and how many dowels show."""

import argparse
import math
import time
from collections.abc import Iterator
from pathlib import Path

from manifold3d import Manifold, OpType

from app.kit import KitOptions, make_kit
from app.problems import kinds
from app.readers import read_model
from benchmarks.measuring import print_table
from gpu_pipeline import LayerStack, Mesh, Settings, Slicer

_OPTIONS = KitOptions(pins=4, kerf=0.2)
_PITCH, _SIDE = 16, 12


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.pins")
    parser.add_argument("bunny", type=Path, nargs="?", help="the Stanford bunny, in metres")
    parser.add_argument("--posts", type=int, nargs="*", default=[300, 3000])
    options = parser.parse_args()
    print_table(
        "4 mm dowels and a kerf of 0.2 mm",
        ["model", "layers", "pieces", "dowels", "lids", "exposed ends", "CPU s"],
        ([name, *_row(stack)] for name, stack in _stacks(options.bunny, options.posts)),
    )


def _stacks(bunny: Path | None, counts: list[int]) -> Iterator[tuple[str, LayerStack]]:
    with Slicer() as slicer:
        for scale, height in [(700, 3), (2000, 0.75)] if bunny else []:
            settings = Settings(scale=scale, axis="y", layer_height=height, engine="cpu")
            yield f"bunny × {scale} at {height} mm", slicer.slice(read_model(str(bunny)).solid, settings)
        for count in counts:
            yield f"{count} posts", slicer.slice(_posts(count), Settings(layer_height=3, engine="cpu"))


def _row(stack: LayerStack) -> list[object]:
    start = time.process_time()
    kit = make_kit(stack, _OPTIONS)
    seconds = time.process_time() - start
    lids, exposed = sum(piece.is_lid for piece in kit.pieces), kit.problems.of_kind(kinds.EXPOSED_DOWEL)
    return [len(stack), len(kit.pieces), len(kit.dowels), lids, len(exposed), seconds]


def _posts(count: int) -> Mesh:
    """Posts on one base, which gets two holes for each. A post is two pieces high."""
    across = math.ceil(math.sqrt(count))
    post, width = Manifold.cube([_SIDE, _SIDE, 9]), across * _PITCH
    posts = [post.translate([2 + n % across * _PITCH, 2 + n // across * _PITCH, 0]) for n in range(count)]
    mesh = Manifold.batch_boolean([Manifold.cube([width, width, 3]), *posts], OpType.Add).to_mesh64()
    return Mesh(mesh.vert_properties[:, :3], mesh.tri_verts)


if __name__ == "__main__":
    main()

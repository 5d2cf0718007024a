"""Reading speed and memory beside trimesh's: python -m benchmarks.reading [--triangles N] [--formats ...]

Every figure comes from a fresh process that has read a tiny file of the same format, and so has done its
imports. The file is in the page cache.
"""

import argparse
import json
import math
import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

# Name: file name, trimesh's export options, and the share of the triangles that it gets.
FORMATS: dict[str, tuple[str, dict[str, Any], float]] = {
    "stl": ("binary.stl", {}, 1),
    "ply": ("binary.ply", {}, 1),
    "glb": ("model.glb", {}, 1),
    "gltf": ("model.gltf", {"embed_buffers": True}, 1),
    "text-stl": ("text.stl", {"file_type": "stl_ascii"}, 0.1),
    "text-ply": ("text.ply", {"encoding": "ascii"}, 0.1),
    "obj": ("model.obj", {}, 0.1),
    "off": ("model.off", {}, 0.1),
    "3mf": ("model.3mf", {}, 0.1),
}
COLUMNS = (
    "format",
    "triangles",
    "ours s",
    "load s",
    "load_mesh s",
    "ours / load",
    "ours MB",
    "report s",
    "stall ms",
)
TINY_STEM, TINY_TRIANGLES = "tiny", 50
STL_MOST_RATIO = 2
STL_MOST_MB = 600


def write_torus(path: Path, triangles: int, options: dict[str, Any]) -> int:
    import trimesh

    around = round(math.sqrt(triangles / 2))
    u, v = np.meshgrid(*[np.linspace(0, 2 * np.pi, around, endpoint=False)] * 2, indexing="ij")
    radius = 40 + 15 * np.cos(v)
    vertices = np.stack([radius * np.cos(u), radius * np.sin(u), 15 * np.sin(v)], axis=-1).reshape(-1, 3)
    a = np.arange(around**2).reshape(around, around)
    b, d = np.roll(a, -1, axis=0), np.roll(a, -1, axis=1)
    c = np.roll(b, -1, axis=1)
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    mesh = trimesh.Trimesh(vertices, faces, process=False)
    if path.suffix == ".gltf":
        path.write_bytes(trimesh.exchange.gltf.export_gltf(mesh.scene(), **options)["model.gltf"])
    else:
        mesh.export(path, **options)
    return len(faces)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def peak_megabytes() -> float:
    """Linux only. getrusage would count the parent's memory from before the fork."""
    status = Path("/proc/self/status")
    lines = status.read_text().splitlines() if status.exists() else []
    return next((int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith("VmHWM")), math.nan)


def longest_stall(work: Callable[[], Any]) -> float:
    """The longest that the main thread waits to wake while another does the work."""
    worker = threading.Thread(target=work)
    worker.start()
    longest = 0.0
    while worker.is_alive():
        longest = max(longest, timed(lambda: time.sleep(0.001))[0])
    return longest


def measure_here(reader: str, path: Path) -> dict[str, float]:
    tiny = path.with_stem(TINY_STEM)
    if reader != "ours":
        import trimesh

        load = partial(getattr(trimesh, reader), process=False)
        load(tiny)
        return {"seconds": timed(lambda: load(path))[0]}

    from app.mesh_report import inspect_mesh
    from app.readers import read_model

    def read_mesh() -> Any:
        return read_model(path).solid

    read_model(tiny)
    seconds, mesh = timed(read_mesh)
    megabytes = peak_megabytes()
    report_seconds, report = timed(lambda: inspect_mesh(mesh))
    if report.bodies != 1 or len(report.open_edges):
        raise SystemExit(f"{path.name} was misread: {report.counts()}")
    return {
        "seconds": seconds,
        "megabytes": megabytes,
        "report": report_seconds,
        "stall": longest_stall(lambda: inspect_mesh(read_mesh())),
        "triangles": len(mesh.faces),
    }


def measure(reader: str, path: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.reading", "--measure", reader, str(path)]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1]))


def compare(name: str, folder: Path, triangles: int, repeats: int) -> list[str]:
    """Prints one row, and returns the targets that it misses."""
    file_name, options, share = FORMATS[name]
    path = folder / file_name
    write_torus(path.with_stem(TINY_STEM), TINY_TRIANGLES, options)
    count = write_torus(path, round(triangles * share), options)
    # In turns, so that a busy spell of the machine falls on both.
    turns = [(measure("ours", path), measure("load", path)["seconds"]) for _ in range(repeats)]
    ours = {key: min(run[key] for run, _ in turns) for key in turns[0][0]}
    load = min(seconds for _, seconds in turns)
    load_mesh = measure("load_mesh", path)["seconds"]
    path.unlink()
    if ours["triangles"] != count:
        raise SystemExit(f"{file_name} was misread: {ours['triangles']} triangles in place of {count}")
    ratio = ours["seconds"] / load
    times = (f"{figure:.3f}" for figure in (ours["seconds"], load, load_mesh))
    rest = f"{ratio:.2f}", f"{ours['megabytes']:.0f}", f"{ours['report']:.3f}", f"{1000 * ours['stall']:.0f}"
    print_row(name, f"{count:,}", *times, *rest)
    targets = {
        f"{name} is slower than trimesh.load_mesh": ours["seconds"] > load_mesh,
        f"{name} takes over {STL_MOST_RATIO} times trimesh.load": name == "stl" and ratio > STL_MOST_RATIO,
        f"{name} takes over {STL_MOST_MB} MB": name == "stl" and ours["megabytes"] > STL_MOST_MB,
    }
    return [target for target, missed in targets.items() if missed]


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triangles", type=int, default=2_000_000, help="text formats and 3MF get a tenth")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure_here(options.measure[0], Path(options.measure[1]))))
        return 0
    print(f"{os.cpu_count()} cores, {platform.machine()}, best of {options.repeats}.")
    print("ours: read_model with repair, ready to slice. load: trimesh.load(process=False).")
    print("load_mesh: the same as one placed mesh, where load may give a scene; a single run.")
    print("report: inspect_mesh. stall: the longest wait of another thread during reading and report.\n")
    print_row(*COLUMNS)
    print_row(*["---"] * len(COLUMNS))
    with tempfile.TemporaryDirectory() as folder:
        missed = [
            target
            for name in options.formats
            for target in compare(name, Path(folder), options.triangles, options.repeats)
        ]
    print(f"\nTargets: stl within {STL_MOST_RATIO} times load and {STL_MOST_MB} MB; all within load_mesh.")
    print("\n".join(missed or ["All are met."]))
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())

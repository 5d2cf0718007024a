"""STEP, which OpenCASCADE turns into a GLB through the optional cascadio."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.readers.gltf import read_scene
from app.readers.input_file import InputFile, checked_size, some_quoted
from app.readers.scene import Instances, Node, parents_first
from app.readers.step.cones import remove_seams
from app.readers.step.merging import Merger, require_step
from app.wording import counted
from gpu_pipeline import InputError, toolkit

# Within 0.01 mm of the true surface, turning at most 0.2 radians from one triangle to the next.
# With trimesh hidden, cascadio does not spend a second on importing it for a plug-in that is not used here.
_CONVERT = (
    "import sys; sys.modules['trimesh'] = None; "
    "import cascadio; cascadio.step_to_glb('model.step', 'model.glb', tol_linear=0.01, tol_angular=0.2)"
)
_METRES = np.diag([1000.0, 1000.0, 1000.0, 1.0])
_COMPLAINT = re.compile(rb"\* ERR |skipped node")
_POLL_SECONDS = 0.05


class _Meshed(NamedTuple):
    scene: Node
    has_complaints: bool
    open_edges: int
    open_solids: list[str]


def read_step(file: InputFile) -> Node:
    require_step(file)
    if find_spec("cascadio") is None:
        raise InputError(f"Reading STEP needs an optional extra. Install it with: {_install_command()}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # The copy has a plain name, as OpenCASCADE cannot open every path.
        with (folder / "model.step").open("wb") as copy:
            Merger(file, copy).write()
        meshed = _meshed(folder, file)
        if meshed and meshed.open_edges and remove_seams(folder / "model.step", file.cancel):
            again = _meshed(folder, file)
            if (
                again
                and again.open_edges < meshed.open_edges
                and again.has_complaints <= meshed.has_complaints
            ):
                meshed = again
    if meshed is None:
        failure = "OpenCASCADE found no shape in it. It is damaged, or holds no surfaces."
        raise InputError(" ".join([failure, *file.warnings]))
    if meshed.has_complaints:
        file.leave_out("entities that are damaged or have no surface")
    if meshed.open_edges:
        file.warn(
            f"The surface of {some_quoted(meshed.open_solids)} came out open, along "
            f"{counted(meshed.open_edges, 'edge')}. Faces may be missing, so layers may be wrong "
            "even where none is flagged."
        )
    return Node(None, [Instances(meshed.scene, _METRES[None])])


def _install_command() -> str:
    """Names this Python, as a plain `pip` may belong to another. Environments of uv and pipx have no pip."""
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return f"pipx inject {Path(sys.prefix).name} cascadio"
    python = subprocess.list2cmdline([sys.executable]) if os.name == "nt" else shlex.quote(sys.executable)
    installer = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return f"{installer} cascadio"


def _meshed(folder: Path, file: InputFile) -> _Meshed | None:
    converted = folder / "model.glb"
    converted.unlink(missing_ok=True)
    if _convert(folder, file) != 0 or not converted.exists():
        return None
    with converted.open("rb") as stream:
        scene = read_scene(replace(file, path=converted, stream=stream, size=checked_size(converted)))
    open_edges: Counter[str] = Counter()
    for node in parents_first(scene, into_carved=True):
        if node.triangles is not None and not toolkit.is_watertight(node.triangles):
            open_edges[node.name or "a solid"] += len(
                toolkit.Topology(node.triangles, file.cancel).open_edges()
            )
    has_complaints = bool(_COMPLAINT.search((folder / "log").read_bytes()))
    return _Meshed(scene, has_complaints, open_edges.total(), sorted(+open_edges))


def _convert(folder: Path, file: InputFile) -> int:
    """Runs OpenCASCADE in a child, as it holds the GIL, cannot be cancelled, prints, and can crash."""
    command = [sys.executable, "-c", _CONVERT]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
    ):
        try:
            while True:
                file.cancel.raise_if_cancelled()
                with suppress(subprocess.TimeoutExpired):
                    return process.wait(_POLL_SECONDS)
        finally:
            process.kill()

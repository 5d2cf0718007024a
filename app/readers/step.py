"""STEP, which OpenCASCADE turns into a GLB through the optional cascadio."""

import codecs
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from app.readers.gltf import read_scene
from app.readers.input_file import InputFile, checked_size, cut_off
from app.readers.scene import Node, Placement
from app.readers.text import decoded_blocks
from gpu_pipeline import InputError

INSTALL_COMMAND = 'pip install "layerscope[step]"'
# Within 0.01 mm of the true surface, turning at most 0.2 radians from one triangle to the next.
_CONVERT = (
    "import cascadio; cascadio.step_to_glb('model.step', 'model.glb', tol_linear=0.01, tol_angular=0.2)"
)
_METRES = np.diag([1000.0, 1000.0, 1000.0, 1.0])
_END = b"END-ISO-10303-21"
_EXTERNAL_PART = b"DOCUMENT_FILE"
_COMPLAINT = re.compile(rb"\* ERR |skipped node")
_POLL_SECONDS = 0.05


def read_step(file: InputFile) -> Node:
    if b"ISO-10303-21" not in next(decoded_blocks(file), b"").upper():
        raise InputError("It is not a STEP file: it does not start with ISO-10303-21.")
    if find_spec("cascadio") is None:
        raise InputError(f"Reading STEP needs an optional extra. Install it with: {INSTALL_COMMAND}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Under a plain name, as OpenCASCADE cannot open every path, and away from files it might refer to.
        _copy_checked(file, folder / "model.step")
        converted = folder / "model.glb"
        if _convert(folder, file) != 0 or not converted.exists():
            raise InputError("OpenCASCADE found no shape in it. It is damaged, or holds no surfaces.")
        if _COMPLAINT.search((folder / "log").read_bytes()):
            file.leave_out("entities that are damaged or have no surface")
        with converted.open("rb") as stream:
            scene = read_scene(replace(file, path=converted, stream=stream, size=checked_size(converted)))
    return Node(None, [Placement(scene, _METRES[None])])


def _copy_checked(file: InputFile, target: Path) -> None:
    """Looks for what OpenCASCADE would pass over in silence."""
    tail, ended = b"", False
    with target.open("wb") as copy:
        for block in decoded_blocks(file):
            file.cancel.raise_if_cancelled()
            copy.write(block.removeprefix(codecs.BOM_UTF8))
            text = tail + block.upper()
            tail, ended = text[-len(_END) :], ended or _END in text
            if _EXTERNAL_PART in text:
                file.leave_out("references to other files")
    if not ended:
        raise cut_off(f"it has no {_END.decode()}")


def _convert(folder: Path, file: InputFile) -> int:
    """In a process of its own: it holds the GIL, cannot be cancelled, prints, and can crash."""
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

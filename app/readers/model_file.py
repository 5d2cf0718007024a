"""Chooses the reader, and turns what it finds into a solid with warnings, or into one clear error."""

from __future__ import annotations

import time
from importlib import import_module
from numbers import Integral
from pathlib import Path

import numpy as np

from app.mending.faces import RawMesh, Repairer
from app.plate.loaded_file import LoadedFile, stamp_of
from app.plate.model import Model, is_3mf, joined, plates_warning, require_plate
from app.plate.printer_formats import READ_FORMATS
from app.readers.input_file import (
    PROJECT_EXTENSION,
    REPRODUCER_EXTENSION,
    InputFile,
    checked_size,
    describe_wrong_format,
    errors_naming,
    is_print_file,
    is_reproducer,
)
from app.readers.scene import Node, build_solid
from app.readers.slicer_project import SlicerProject, build_objects
from app.readers.up_axis import looks_y_up
from app.wording import listed
from gpu_pipeline import CancelToken, InputError, Mesh, Progress
from resources.sample import sample_arrays

# app.readers.NAME has read_NAME(file), and is imported on first use to keep the start quick. Formats
# without units, which name no up axis either, give RawMesh. The others give a Node or a SlicerProject, in
# millimetres with Z up.
_READERS = {
    ".stl": "stl",
    ".obj": "obj",
    ".ply": "ply",
    ".off": "off",
    ".3mf": "threemf",
    ".amf": "amf",
    ".glb": "gltf",
    ".gltf": "gltf",
    ".step": "step",
    ".stp": "step",
}
MODEL_EXTENSIONS = tuple(_READERS)
PRINT_EXTENSIONS = tuple(f".{one}" for one in READ_FORMATS)
EXTENSIONS = (*MODEL_EXTENSIONS, PROJECT_EXTENSION, REPRODUCER_EXTENSION, *PRINT_EXTENSIONS)
# A model whose longest side is below this is unlikely to be in millimetres.
_LIKELY_UNITS = (("m", 0.5), ("in", 5.0))
# Many programs write millimetres into glTF, which then reads a thousand times too large.
_LONGEST_LIKELY_GLTF_MM = 5000


def read_model_file(
    path: Path, repair: bool, plate: int | None, progress: Progress | None, cancel: CancelToken
) -> Model:
    with errors_naming(path):
        size = checked_size(path)
        # Damaged files hold any bit pattern; what is not finite is dealt with once, by the repair.
        with path.open("rb") as stream, np.errstate(all="ignore"):
            model = _read(InputFile(path, stream, size, cancel, progress), repair, plate)
    if progress is not None:
        progress(1.0)
    return model


def load_file(path: Path | None, repair: bool, progress: Progress | None, cancel: CancelToken) -> LoadedFile:
    """Reads all plates of a slicer's project. A path of None is the sample."""
    start = time.perf_counter()
    if path is None:
        stamp, model = None, Model(path=Path("sample"), solid=Mesh(*sample_arrays()))
    elif is_reproducer(path):
        from app.readers.reproducer import model_of  # Slow to import.

        stamp, model = stamp_of(path), model_of(path)
    elif is_print_file(path):
        from app.readers import prints  # Slow to import.

        stamp, model = stamp_of(path), prints.model_of(path, progress, cancel)
    else:
        stamp, model = stamp_of(path), read_model_file(path, repair, None, progress, cancel)
    return LoadedFile(model, stamp, repair, 1000 * (time.perf_counter() - start))


def _read(file: InputFile, repair: bool, plate: int | None) -> Model:
    if plate is not None and (not isinstance(plate, Integral) or plate < 1):
        raise InputError(f"The plate must be a whole number from 1, not {plate!r}.")
    if (name := _READERS.get(file.path.suffix.lower())) is None:
        raise InputError(f"This kind of file cannot be read. The name must end in {', '.join(EXTENSIONS)}.")
    if file.size == 0:
        raise InputError("The file is empty.")
    file.advance()
    repairer = Repairer(repair, file.cancel)
    try:
        content = getattr(import_module(f"app.readers.{name}"), f"read_{name}")(file)
        declares_units = not isinstance(content, RawMesh)
        if not declares_units and len(content.vertices) and not (len(content.faces) or file.unusable):
            file.leave_out("point clouds")
        if isinstance(content, SlicerProject):
            project, objects = content, build_objects(content, plate, repairer, file)
            solid = joined(objects, is_3mf=is_3mf(file.path))
        else:
            require_plate(plate or 1, 0)
            project, objects = SlicerProject((), has_bed=False), []
            solid = build_solid(content if declares_units else Node(content), repairer, file)
        if solid is None:
            found = f" It holds {listed(file.unusable)}, which cannot be sliced." if file.unusable else ""
            raise InputError(
                " ".join([f"It has no triangles to slice.{found}", *file.warnings, *repairer.warnings()])
            )
    except InputError as error:
        if description := describe_wrong_format(file.path, file.head()):
            raise InputError(description) from error
        raise
    if file.unusable:
        file.warn(f"Left out {listed(file.unusable)}, which cannot be sliced.")
    if warning := plates_warning(objects):
        file.warn(warning)
    longest = np.ptp(solid.bounds, axis=0).max() if isinstance(solid, Mesh) else np.inf
    if name == "gltf" and longest > _LONGEST_LIKELY_GLTF_MM:
        file.warn(
            f"glTF is in metres, so the model measures {longest / 1000:,.1f} m. "
            "If it was written in millimetres, scale it by 0.001."
        )
    likely_units = None if declares_units else _likely_units(longest)
    warnings = (*file.warnings, *repairer.warnings())
    return Model(
        file.path,
        solid,
        declares_units,
        warnings,
        likely_units,
        tuple(project.plates),
        project.layer_heights,
        tuple(objects),
        not declares_units and isinstance(solid, Mesh) and looks_y_up(solid),
    )


def _likely_units(longest: float) -> str | None:
    return next((units for units, below in _LIKELY_UNITS if 0 < longest < below), None)

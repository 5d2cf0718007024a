"""Chooses the reader, and turns what it finds into a solid with warnings, or into one clear error."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from importlib import import_module
from numbers import Integral
from pathlib import Path

import numpy as np

from app.mending import Tally, mend
from app.readers.input_file import (
    PROJECT_EXTENSION,
    InputFile,
    checked_size,
    errors_naming,
    is_3mf,
    is_project,
)
from app.readers.layer_heights import LayerHeights
from app.readers.project import (
    ModelObject,
    SlicerProject,
    build_objects,
    joined,
    plates_warning,
    require_plate,
)
from app.readers.repair import Repairer
from app.readers.scene import Node, build_solid
from app.readers.signatures import describe_wrong_format
from app.readers.triangles import Triangles
from app.wording import listed
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Progress

# app.readers.NAME has read_NAME(file), and is imported on first use to keep the start quick. Formats
# without units give Triangles. The others give a Node or a SlicerProject, in millimetres with Z up.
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
EXTENSIONS = (*MODEL_EXTENSIONS, PROJECT_EXTENSION)
# A model whose longest side is below this is unlikely to be in millimetres.
_LIKELY_UNITS = (("m", 0.5), ("in", 5.0))
# Many programs write millimetres into glTF, which then reads a thousand times too large.
_LONGEST_LIKELY_GLTF_MM = 5000


@dataclass(frozen=True)
class Model:
    path: Path
    solid: Mesh | Assembly
    """In millimetres with Z up if the file declares its units, else as stored."""
    declares_units: bool = False
    warnings: tuple[str, ...] = ()
    likely_units: str | None = None
    """Either "in" or "m" when a file without units is too small to be in millimetres."""
    plates: tuple[str, ...] = ()
    """The names of all plates that a slicer's project lists. A name may be empty."""
    layer_heights: LayerHeights | None = None
    """Those that a slicer's project stores."""
    objects: tuple[ModelObject, ...] = field(default=(), compare=False)
    """Of a slicer's project: what `solid` is made of."""

    def mended(
        self, *, fill_holes: bool = True, turn_shells: bool = True, cancel: CancelToken | None = None
    ) -> Model:
        """What was done is added to the warnings. Turning examines every shell, which takes time."""
        cancel, in_3mf = cancel or CancelToken(), is_3mf(self.path)
        solids = [one.solid for one in self.objects] or [self.solid]
        outcomes = [
            mend(solid, fill_holes=fill_holes, turn_shells=turn_shells, is_3mf=in_3mf, cancel=cancel)
            for solid in solids
        ]
        warnings = (*self.warnings, *sum((one.tally for one in outcomes), Tally()).sentences())
        if all(new.solid is old for new, old in zip(outcomes, solids, strict=True)):
            return replace(self, warnings=warnings)
        objects = tuple(
            replace(old, solid=new.solid) for old, new in zip(self.objects, outcomes, strict=False)
        )
        solid = joined(objects, is_3mf=in_3mf) or outcomes[0].solid
        return replace(self, solid=solid, warnings=warnings, objects=objects)

    def with_faces_agreeing(self, cancel: CancelToken) -> Model:
        """The repair of reading, for a model that was read without it."""
        repairer = Repairer(True, cancel)
        objects = tuple(replace(one, solid=repairer.of_solid(one.solid)) for one in self.objects)
        solid = joined(objects, is_3mf=is_3mf(self.path)) or repairer.of_solid(self.solid)
        return replace(self, solid=solid, warnings=(*self.warnings, *repairer.warnings()), objects=objects)


def read_model(
    path: str | os.PathLike[str],
    *,
    repair: bool = True,
    fill_holes: bool = False,
    plate: int | None = None,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> Model:
    """`plate` counts from 1, and None is all of them.

    An InputError's message starts with the file's name. Warnings do not name the file.
    """
    path = Path(path)
    if is_project(path):
        # A project follows model files, so it lies above the readers. This is the one way back up.
        from app.projects import read_project

        saved = read_project(path, repair=None if repair else False, progress=progress, cancel=cancel)
        with errors_naming(path):
            return saved.on_plate(plate).as_model(fill_holes=fill_holes, cancel=cancel)
    with errors_naming(path):
        size = checked_size(path)
        # Damaged files hold any bit pattern; what is not finite is dealt with once, by the repair.
        with path.open("rb") as stream, np.errstate(all="ignore"):
            model = _read(InputFile(path, stream, size, cancel or CancelToken(), progress), repair, plate)
        if fill_holes:
            model = model.mended(turn_shells=False, cancel=cancel)
    if progress is not None:
        progress(1.0)
    return model


def may_have_plates(path: Path) -> bool:
    return is_3mf(path)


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
        declares_units = not isinstance(content, Triangles)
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
    )


def _likely_units(longest: float) -> str | None:
    return next((units for units, below in _LIKELY_UNITS if 0 < longest < below), None)

"""Writes a solid as a mesh file, and says what is still wrong with it."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.mesh_report import inspect_mesh
from app.plate.assembling import Assembler
from app.plate.project import SavedProject
from app.wording import counted, listed
from app.writers import three_mf
from app.writers.exporting import ExportResult
from app.writers.overwriting import require_other_than
from app.writers.staging import explained_errors, require_writable, staged_file
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Settings, toolkit

MESH_EXTENSIONS = (".stl", ".3mf", ".obj", ".ply")
_SINGLE_PRECISION = (".stl", ".ply")
_FAULTS = {
    "open_edges": "open edge",
    "non_manifold_edges": "non-manifold edge",
    "flipped_faces": "flipped face",
    "degenerate_faces": "degenerate face",
}


def write_mesh(
    solid: Mesh | Assembly, path: str | os.PathLike[str], *, cancel: CancelToken | None = None
) -> ExportResult:
    """Writes everything or changes nothing. Negatives are cut out. The warnings name the faults left."""
    from trimesh import Trimesh  # These are slow to import.

    from app.writers.mesh_booleans import material_meshes

    path, cancel = Path(path), cancel or CancelToken()
    check_mesh_destination(path)
    extension = path.suffix.lower()
    meshes = material_meshes(solid, cancel)
    if extension != ".3mf":
        meshes = [Mesh.joined(meshes)]
    if extension in _SINGLE_PRECISION:
        # Rounding may itself make faults, and those must be counted.
        meshes = [Mesh(mesh.vertices.astype(np.float32), mesh.faces) for mesh in meshes]
    warnings = tuple(_faults_left(meshes, cancel))
    with explained_errors(path), staged_file(path) as stream:
        if extension == ".3mf":
            three_mf.write_meshes(stream, meshes, cancel)
        else:
            Trimesh(meshes[0].vertices, meshes[0].faces, process=False).export(stream, extension[1:])
        cancel.raise_if_cancelled()
    return ExportResult(path, (path,), warnings)


def check_mesh_destination(path: Path) -> None:
    if path.suffix.lower() not in MESH_EXTENSIONS:
        raise InputError(f"Cannot write {path}: a mesh's name must end in {', '.join(MESH_EXTENSIONS)}.")
    with explained_errors(path):
        require_writable(path, is_folder=False)


def write_mended(project: SavedProject, path: Path, cancel: CancelToken) -> tuple[list[str], ExportResult]:
    """Writes the shown parts in their places, mended in every way that their settings allow.

    Also returns what was done to them.
    """
    if any(placed.file.model.reproducer for placed in project.placed):
        raise InputError("A reproducer holds one layer to slice, and no mesh to write.")
    if project.print_file:
        raise InputError("A printer file holds layers, and no mesh to write.")
    filled = project.with_each_part(lambda part: replace(part, fill_holes=True))
    plate = [placed.unlifted for placed in filled.placed]
    require_other_than(path, project.sources)
    assembled = Assembler().assemble(plate, project.plate_settings.fill, cancel, examine=True)
    return assembled.mending_notes, write_mesh(assembled.solid, path, cancel=cancel)


def left_out_of_mesh(project: SavedProject) -> list[str]:
    """A warning, if the project makes layers of another shape than the mesh has."""
    settings = project.settings
    applied = {
        "the settings that parts have of their own": any(part.own_settings for part in project.bodies),
        "the cut at the bed": any(part.sink for part in project.bodies),
        f"the hollowing of {settings.hollow or 0:g} mm": settings.hollow,
        f"the drain holes of {settings.drain or 0:g} mm": settings.drain,
        f"{counted(len(settings.holes), 'hole')} placed by hand": settings.holes,
        "the supports": any(placed.lift for placed in project.placed),
        "the closing of holes": settings.close_holes,
        "the filling of traps": settings.fill_traps,
        f"{counted(len(settings.cures), 'cure')} for a trap or cup": settings.cures,
        f"the offset of {settings.offset:+g} mm": settings.offset,
        f"the closing of {settings.closing:g} mm": settings.closing,
        f"the fill rule {settings.fill}": settings.fill != Settings.fill,
        f"the turn that brings {settings.axis.upper()} up": settings.axis != Settings.axis,
    }
    if not (lacking := [text for text, is_used in applied.items() if is_used]):
        return []
    return [
        f"The mesh is saved without {listed(lacking)}, which only the layers have. "
        "For a file with that shape, export the finished part."
    ]


def _faults_left(meshes: list[Mesh], cancel: CancelToken) -> Iterator[str]:
    counts = sum((Counter(inspect_mesh(mesh, cancel).counts()) for mesh in meshes), Counter[str]())
    if faults := [counted(counts[name], noun) for name, noun in _FAULTS.items() if counts[name]]:
        is_closed = all(map(toolkit.is_watertight, meshes))
        yield f"The saved mesh is {'closed, but' if is_closed else 'not closed. It'} has {listed(faults)}."

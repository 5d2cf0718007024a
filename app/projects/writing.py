"""Writes a project: all of it, or nothing."""

import os
import zipfile
from collections.abc import Callable
from itertools import count, groupby
from pathlib import Path

from app.plate.following import with_stored_meshes
from app.plate.loaded_file import LoadedFile
from app.plate.part import Part
from app.plate.project import SavedProject
from app.plate.settings import stored_settings
from app.readers.archive import LONGEST_SETTINGS
from app.readers.input_file import PROJECT_EXTENSION, is_project, require_bytes_within
from app.readers.saved import manifest
from app.readers.saved.following import link_to
from app.readers.saved.limits import require_within_limits
from app.readers.saved.manifest import (
    Manifest,
    Source,
    StoredAssembly,
    StoredChecks,
    StoredModel,
    StoredObject,
    StoredPart,
    StoredSolid,
)
from app.readers.saved.meshes import described, members_of, stored_bytes
from app.writers.overwriting import require_other_than
from app.writers.staging import explained_errors, require_writable, staged_file
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Progress, toolkit

# Higher levels take several times as long, for a few percent.
_COMPRESSION_LEVEL = 1


def write_project(
    saved: SavedProject,
    path: str | os.PathLike[str],
    *,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> None:
    """An existing file is replaced only once the new one is whole. A failure is a `LayerscopeError`."""
    path, cancel = Path(path), cancel or CancelToken()
    check_project_destination(path)
    require_other_than(path, saved.sources)
    if _without_mesh(saved):
        kind = "printer file" if saved.print_file else "reproducer"
        raise InputError(f"A project cannot hold a {kind}, which has no mesh. Keep its own file instead.")
    names = (f"meshes/{number}" for number in count())
    stored, meshes = packed(saved, path, lambda _: next(names))
    text, total, done = manifest.to_json(stored), sum(map(stored_bytes, stored.meshes)), 0
    # What could not be opened again is not saved.
    require_within_limits(stored)
    toolkit.require_within(len(text), LONGEST_SETTINGS, "bytes of manifest")
    require_bytes_within(total + len(text), "The project would unpack to")
    with explained_errors(path), staged_file(path) as stream:
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=_COMPRESSION_LEVEL) as archive:
            with archive.open(manifest.NAME, "w") as member:
                member.write(text)
            for mesh, entry in zip(meshes, stored.meshes, strict=True):
                for name, blocks in members_of(mesh, entry):
                    with archive.open(name, "w", force_zip64=stored_bytes(entry) > 1 << 30) as member:
                        for block in blocks:
                            cancel.raise_if_cancelled()
                            done += member.write(block)
                            if progress:
                                progress(done / total)
        cancel.raise_if_cancelled()


def check_project_destination(path: Path) -> None:
    if not is_project(path):
        raise InputError(f"The name of a project must end in {PROJECT_EXTENSION}, unlike {path}.")
    with explained_errors(path):
        require_writable(path, is_folder=False)


def packed(saved: SavedProject, path: Path, name_of: Callable[[Mesh], str]) -> tuple[Manifest, list[Mesh]]:
    """The manifest of a project that is to lie at `path`, and its meshes in the same order."""
    project = with_stored_meshes(saved)
    if unstorable := _without_mesh(project):
        project = project.without_parts(unstorable)
    project = project.settled().with_loose_bed()
    meshes, numbers, groups = list[Mesh](), dict[int, int](), dict[int, int]()
    positions: dict[int | None, int] = {part.key: number for number, part in enumerate(project.parts)}

    def stored_solid(solid: Mesh | Assembly) -> StoredSolid:
        if isinstance(solid, Assembly):
            bodies, negatives = (tuple(map(stored_solid, parts)) for parts in (solid.bodies, solid.negatives))
            return StoredAssembly(bodies, negatives)
        if numbers.setdefault(id(solid), len(meshes)) == len(meshes):
            meshes.append(solid)
        return numbers[id(solid)]

    def stored_part(part: Part) -> StoredPart:
        fields = {name: getattr(part, name) for name in StoredPart.__struct_fields__}
        fields["owner"] = positions.get(part.owner)
        fields["group"] = None if part.group is None else groups.setdefault(part.group, len(groups))
        return StoredPart(**fields)

    paths = dict.fromkeys(part.path for part in project.parts if not part.shape)
    sources = tuple(_source(one, project.files[one], path, stored_solid) for one in paths)
    source_numbers, models = dict(zip(paths, count(), strict=False)), []
    for opening, group in groupby(project.parts, lambda part: part.opening):
        parts = list(group)
        source = parts[0].shape or source_numbers[parts[0].path]
        models.append(StoredModel(source, tuple(map(stored_part, parts)), project.plates.get(opening)))
    stored = Manifest(
        format=manifest.FORMAT,
        version=manifest.VERSION,
        meshes=tuple(described(mesh, name_of(mesh)) for mesh in meshes),
        sources=sources,
        models=tuple(models),
        repair=saved.repair,
        settings=stored_settings(project.plate_settings, manifest.SETTINGS),
        checks=StoredChecks(tuple(sorted(project.checks.kinds)), dict(project.checks.limits)),
        export=saved.export,
        view=saved.view,
        printer=project.printer,
        kit=project.kit,
        height_before_kit=project.height_before_kit,
        bed=project.bed,
        screens=tuple((plate, x, y) for plate, (x, y) in sorted(project.screens.items())),
    )
    return stored, meshes


def _without_mesh(project: SavedProject) -> list[Part]:
    return [part for part in project.parts if not part.shape and not project.file_of(part).model.has_mesh]


def _source(
    path: Path | None,
    file: LoadedFile,
    project_path: Path,
    stored_solid: Callable[[Mesh | Assembly], StoredSolid],
) -> Source:
    model = file.model
    return Source(
        name=path.name if path else None,
        objects=tuple(
            StoredObject(one.name, stored_solid(one.solid), one.plate, one.own)
            for one in file.objects.values()
        ),
        link=link_to(path, file, project_path) if path else None,
        repaired=file.repaired,
        declares_units=model.declares_units,
        likely_units=model.likely_units,
        warnings=model.warnings,
        plates=model.plates,
        layer_heights=model.layer_heights,
    )

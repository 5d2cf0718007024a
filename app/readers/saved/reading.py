"""Reads a project, or says in one error why it cannot be read."""

import os
import re
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from msgspec import structs

from app.plate.layer_heights import LayerHeights
from app.plate.loaded_file import LoadedFile, shape_file
from app.plate.model import Model, ModelObject, is_3mf, joined
from app.plate.part import SHAPES, Part
from app.plate.project import SavedProject
from app.plate.settings import Checks, settings_fields
from app.readers.archive import Archive
from app.readers.input_file import InputFile, checked_size, describe_wrong_format, errors_naming, quoted
from app.readers.saved import manifest
from app.readers.saved.following import Follow, followed, origin_of
from app.readers.saved.limits import require_within_limits
from app.readers.saved.manifest import Manifest, Source, StoredAssembly, StoredModel, StoredSolid, damaged
from app.readers.saved.meshes import Members, read_mesh
from app.readers.saved.migration import migrated_project
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, Progress, Settings, toolkit

# Two projects may each hold a "part.stl" of their own, and so may two readings of one project.
_detached_numbers = count(1)


def read_project(
    path: str | os.PathLike[str],
    *,
    repair: bool | None = None,
    follow: Follow = True,
    trusted: Collection[Path] = (),
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> SavedProject:
    """A `repair` of None is the project's own. Without `follow`, no other file is looked at.

    Files in `trusted` are followed even if they are older than the stored mesh, moved, or on a network share.
    `write_project` goes on storing the project's own meshes, unless `follow` is "replace".
    """
    path, cancel = Path(path), cancel or CancelToken()
    with errors_naming(path):
        size = checked_size(path)
        if size == 0:
            raise InputError("The file is empty.")
        with path.open("rb") as stream:
            file = InputFile(path, stream, size, cancel, progress)
            if description := describe_wrong_format(path, file.head()):
                raise InputError(description)
            archive = Archive(file)
            if manifest.NAME not in archive:
                raise InputError(f"It is not a Layerscope project: the archive has no {manifest.NAME}.")
            stored = manifest.checked(manifest.from_json(archive.text(manifest.NAME)))
            saved = unpacked(stored, archive, path)
        saved = replace(saved, repair=saved.repair if repair is None else repair)
        saved = followed(saved, path, cancel, follow=follow, trusted=trusted)
    if progress:
        progress(1.0)
    return saved


def unpacked(stored: Manifest, members: Members, path: Path) -> SavedProject:
    """The project just as it is stored, with no model file followed."""
    start = time.perf_counter()
    require_within_limits(stored)
    settings = settings_fields(stored.settings, manifest.SETTINGS)
    limits = {name: value for name, value in stored.checks.limits.items() if name in manifest.LIMITS}
    limited = manifest.converted(limits, Settings)
    checks = Checks(frozenset(stored.checks.kinds), {name: getattr(limited, name) for name in limits})
    plate_settings = manifest.converted(settings, Settings)
    if stored.height_before_kit is not None:
        manifest.converted({"layer_height": stored.height_before_kit}, Settings)
    # A damaged file may hold any bit pattern, on which numpy would print warnings.
    with np.errstate(all="ignore"):
        meshes = [read_mesh(one, members) for one in stored.meshes]
    ms = 1000 * (time.perf_counter() - start) / max(len(stored.sources), 1)
    try:
        sources = [_file(source, meshes, path, ms) for source in stored.sources]
        if len(dict(sources)) < len(sources):
            raise InputError("it has two samples")
        keys = count()
        groups = [(model, _parts(model, sources, keys)) for model in stored.models if model.parts]
        parts = tuple(part for _, group in groups for part in group)
        used = {part.path for part in parts if not part.shape}
        project = SavedProject(
            parts,
            plate_settings,
            checks,
            plates={group[0].opening: model.plate for model, group in groups},
            printer=stored.printer,
            kit=stored.kit,
            height_before_kit=stored.height_before_kit,
            bed=stored.bed,
            screens={plate: (x, y) for plate, x, y in stored.screens},
            repair=stored.repair,
            export=stored.export,
            view=stored.view,
            files={key: file for key, file in sources if key in used},
            path=path,
        )
        # `with_parts` refuses a negative whose owner is no body.
        project = project.with_parts(*(part for part in parts if part.negative))
        return migrated_project(project, stored.version)
    except InputError as error:
        raise damaged(error) from error


def _file(
    source: Source, meshes: Sequence[Mesh], project_path: Path, ms: float
) -> tuple[Path | None, LoadedFile]:
    def solid_of(solid: StoredSolid) -> Mesh | Assembly:
        if isinstance(solid, StoredAssembly):
            return Assembly(map(solid_of, solid.bodies), map(solid_of, solid.negatives))
        return meshes[solid]

    path = None
    if source.name is not None:
        if source.name in ("", ".", ".."):
            raise InputError(f"{quoted(source.name)} is not the name of a file")
        name = re.sub(r"[/\\:]", "_", _printable(source.name))
        # A made-up path below the project's own file, where no real file can be.
        path = project_path.absolute() / str(next(_detached_numbers)) / name
    if heights := source.layer_heights:
        _require_usable(heights)
    objects = tuple(ModelObject(one.name, solid_of(one.solid), one.plate, one.own) for one in source.objects)
    is_whole = [one.name for one in objects] == [""]
    if is_whole and objects[0].plate != 1:
        raise InputError("a file without objects has plates")
    solid = objects[0].solid if is_whole else joined(objects, is_3mf=bool(path and is_3mf(path)))
    assert solid is not None
    model = Model(
        path=path or Path("sample"),
        solid=solid,
        declares_units=source.declares_units,
        warnings=tuple(map(_printable, source.warnings)),
        likely_units=source.likely_units,
        plates=source.plates,
        layer_heights=source.layer_heights,
        objects=() if is_whole else objects,
    )
    origin = origin_of(source.link, project_path) if path else None
    return path, LoadedFile(model, None, source.repaired, ms, origin)


def _require_usable(heights: LayerHeights) -> None:
    """Refuses heights that `Settings` would refuse, since the window offers to apply them."""
    distinct = {one.ranges for one in heights.objects}
    toolkit.require_within(sum(map(len, distinct)), toolkit.MAX_RANGES, "height ranges")
    for ranges in distinct:
        Settings(height_ranges=ranges)
    Settings(**heights.fields)


def _parts(
    model: StoredModel, sources: Sequence[tuple[Path | None, LoadedFile]], keys: Iterator[int]
) -> list[Part]:
    if isinstance(model.source, str) and model.source in SHAPES:
        shape, path, file = model.source, None, shape_file(model.source)
    elif isinstance(model.source, int) and model.source < len(sources):
        shape, (path, file) = "", sources[model.source]
    else:
        raise InputError(f"there is no source {quoted(model.source)}")
    if model.plate not in (None, *file.occupied_plates):
        raise InputError(f"plate {model.plate} has nothing on it")
    parts: list[Part] = []
    for stored in model.parts:
        if (found := file.objects.get(stored.object_name)) is None:
            raise InputError(f"there is no object {quoted(stored.object_name)}")
        key, fields = next(keys), structs.asdict(stored)
        opening = parts[0].key if parts else key
        parts.append(Part(key, path, shape=shape, plate=found.plate, opening=opening, **fields))
    return parts


def _printable(text: str) -> str:
    """Replaces control characters, since the text may be shown in a terminal."""
    return "".join(letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in text)

"""Finds the files that a project's meshes came from, and reads those that have changed since."""

import os
from collections.abc import Collection
from dataclasses import replace
from itertools import count
from pathlib import Path

from app.document.model.following import Follower
from app.document.model.loaded_file import LoadedFile, stamp_of
from app.projects.links import folder_of
from app.projects.saved import Remark, SavedProject
from app.projects.shares import Shares
from app.readers.model import MODEL_EXTENSIONS
from gpu_pipeline import CancelledError, CancelToken, LayerscopeError

_KEPT = "so the mesh stored in the project is used"


def followed(
    saved: SavedProject, path: Path, cancel: CancelToken, *, follow: bool, trusted: Collection[Path] = ()
) -> SavedProject:
    """`saved` is as it was stored at `path`. Its files also get its repair switch."""
    project, files, remarks = saved.project, dict[Path | None, LoadedFile](), []
    keys, shares = count(len(project.parts)), Shares(folder_of(path))
    for name, stored in saved.files.items():
        cancel.raise_if_cancelled()
        found, remark = _find(stored, shares, trusted) if follow else (None, None)
        file = None
        if found and found not in files:
            file, remark = _newest(found, stored, saved.repair, found in trusted, cancel)
        remarks += [remark] if remark else []
        if file is None:
            files[name] = stored.with_repair(saved.repair, cancel)
            continue
        files[found] = file
        parts = (replace(part, path=found) if part.path == name else part for part in project.parts)
        project = Follower(found, stored, file, keys)(replace(project, parts=tuple(parts)))
    return replace(saved, project=project, files=files, remarks=tuple(remarks))


def _find(stored: LoadedFile, shares: Shares, trusted: Collection[Path]) -> tuple[Path | None, Remark | None]:
    """The file beside the project comes first, so that a copied folder stands by itself."""
    remark, origin, extension = None, stored.origin, stored.model.path.suffix.lower()
    if origin is None or extension not in MODEL_EXTENSIONS:
        return None, None
    for path in (origin.nearby, Path(os.path.normpath(origin.absolute))):
        if path is None or not path.is_absolute() or path.suffix.lower() != extension:
            continue
        if path not in trusted and shares.holds(path):
            text = f"{str(path)!r} is on a network share and was not looked at, {_KEPT}."
            remark = Remark("on_a_share", path, text)
        elif os.path.isfile(path):  # noqa: PTH113 (Path's own raises for a folder that may not be entered)
            return path, None
    return None, remark


def _newest(
    path: Path, stored: LoadedFile, repair: bool, is_trusted: bool, cancel: CancelToken
) -> tuple[LoadedFile | None, Remark | None]:
    """What stands for the file at `path`, or None if it is not to be followed."""
    origin, stamp = stored.origin, stamp_of(path)
    if origin is None or stamp is None:
        return None, None
    in_place = replace(stored, model=replace(stored.model, path=path), stamp=stamp)
    is_untouched = stamp[:2] == (origin.modified_ns, origin.size)
    if is_untouched and stored.repaired == repair:
        return replace(in_place, origin=None), None
    try:
        file = LoadedFile.read(path, repair, lambda _: None, cancel)
    except CancelledError:
        raise
    except LayerscopeError as error:
        text = f"{error} The mesh stored in the project is used."
        return in_place.with_repair(repair, cancel), Remark("unreadable", path, text)
    # Copying a file changes its time, but not its content.
    if is_untouched or _content(file) == _content(stored.with_repair(repair, cancel)) or is_trusted:
        return file, None
    if stamp[0] < origin.modified_ns:
        return None, Remark("older", path, f"{path} is an older file than the one that was saved, {_KEPT}.")
    text = f"{path} has changed since the project was saved, and replaces the mesh stored in it."
    return file, Remark("newer", path, text)


def _content(file: LoadedFile) -> list[object]:
    return [(one.name, one.plate, one.solid) for one in file.objects.values()]

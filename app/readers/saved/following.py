"""Finds the files that a project's meshes came from, and reads those that have changed since."""

import os
from collections.abc import Collection
from dataclasses import replace
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Literal

from msgspec import structs

from app.plate.following import Follower
from app.plate.loaded_file import LoadedFile, Origin, origin_for, stamp_of
from app.plate.project import Remark, SavedProject, StoredFile
from app.readers.model_file import MODEL_EXTENSIONS, load_file
from app.readers.saved.manifest import Link
from app.readers.shares import Shares
from gpu_pipeline import CancelledError, CancelToken, LayerscopeError

Follow = bool | Literal["unchanged", "replace"]
"""Which files are used in place of the stored meshes. True: newer ones too. False: none. "unchanged": only
those that hold the same mesh. "replace": all that are found, and saving then stores them."""

_KEPT = "so the mesh stored in the project is used"


def followed(
    saved: SavedProject, path: Path, cancel: CancelToken, *, follow: Follow, trusted: Collection[Path] = ()
) -> SavedProject:
    """The project that was stored at `path`, with its files followed and its repair switch applied."""
    project, files, remarks = saved, dict[Path | None, LoadedFile](), []
    keys, shares = count(max((part.key for part in project.parts), default=0) + 1), Shares(folder_of(path))
    superseded: list[StoredFile] = []
    for name, stored in saved.files.items():
        cancel.raise_if_cancelled()
        found, remark = _find(stored, shares, trusted) if follow else (None, None)
        file, is_changed = None, False
        if found and found not in files:
            file, is_changed, remark = _read(found, stored, saved.repair, cancel)
        if found and is_changed and follow != "replace" and found not in trusted:
            remark = _about_change(found, stored, shares, follow)
            file = file if remark.kind == "newer" else None
        elif found and is_changed and follow == "replace":
            remark = Remark("replaced", found, f"{found} has changed, and takes the stored mesh's place.")
        remarks += [remark] if remark else []
        if found is None or file is None:
            files[name] = stored.with_repair(saved.repair, cancel)
            continue
        files[found] = file
        if is_changed and follow != "replace":
            its_parts = tuple(part for part in project.parts if part.path == name)
            superseded.append(StoredFile(found, stored, its_parts, file))
        # The bed stays under the stored meshes, so that a revision moves no other part.
        project = project.with_fixed_bed() if is_changed else project
        parts = tuple(replace(part, path=found) if part.path == name else part for part in project.parts)
        follower = Follower(found, stored, file, keys)
        project = follower(replace(project, parts=parts))
        remarks += follower.remarks
    project = replace(project, files=files, remarks=tuple(remarks), superseded=tuple(superseded))
    return project.with_loose_bed() if saved.bed is None else project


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


def _read(
    path: Path, stored: LoadedFile, repair: bool, cancel: CancelToken
) -> tuple[LoadedFile | None, bool, Remark | None]:
    """The content to use for `path`, whether it differs from the stored mesh, and any remark."""
    origin, stamp = stored.origin, stamp_of(path)
    if origin is None or stamp is None:
        return None, False, None
    in_place = replace(stored, model=replace(stored.model, path=path), stamp=stamp)
    is_untouched = stamp[:2] == (origin.modified_ns, origin.size)
    if is_untouched and stored.repaired == repair:
        return replace(in_place, origin=None), False, None
    try:
        file = load_file(path, repair, None, cancel)
    except CancelledError:
        raise
    except LayerscopeError as error:
        text = f"{error} The mesh stored in the project is used."
        return in_place.with_repair(repair, cancel), False, Remark("unreadable", path, text)
    # Copying a file changes its time, but not its content.
    stored = stored.with_repair(repair, cancel)
    # Earlier releases read no supports, and what they saved must not gain any by being copied.
    if stamp[1] == origin.size and (bare := _without_supports(file)) and bare.has_content_of(stored):
        return bare, False, None
    return file, not (is_untouched or file.has_content_of(stored)), None


def _without_supports(file: LoadedFile) -> LoadedFile | None:
    """None if it has none."""
    objects = file.model.objects
    if not any(one.own.supports or one.own.tips for one in objects):
        return None
    bare = tuple(replace(one, own=structs.replace(one.own, supports=None, tips=())) for one in objects)
    return replace(file, model=replace(file.model, objects=bare))


def _about_change(path: Path, stored: LoadedFile, shares: Shares, follow: Follow) -> Remark:
    """Only the original file is followed unasked, since an unrelated one may have the same name."""
    assert stored.origin
    original = Path(stored.origin.absolute)
    if (stamp_of(path) or (0,))[0] < stored.origin.modified_ns:
        return Remark("older", path, f"{path} is an older file than the one that was saved, {_KEPT}.")
    if not original.is_absolute() or shares.holds(original) or stamp_of(original) != stamp_of(path):
        text = f"{path} is another file than the one that was saved, and holds another mesh, {_KEPT}."
        return Remark("elsewhere", path, text)
    if follow == "unchanged":
        return Remark("kept", path, f"{path} has changed since, but the project keeps the mesh stored in it.")
    return newer_remark(path)


def newer_remark(path: Path) -> Remark:
    text = f"{path} has changed since the project was saved, and is used in place of the mesh stored in it."
    return Remark("newer", path, text)


def link_to(path: Path, file: LoadedFile, project_path: Path) -> Link | None:
    origin = origin_for(path, file)
    if origin is None or not origin.absolute:
        return None
    relative = None
    if origin.nearby and origin.nearby.drive == (folder := folder_of(project_path)).drive:
        relative = Path(os.path.relpath(origin.nearby, folder)).as_posix()
    return Link(origin.absolute, relative, origin.size, origin.modified_ns)


def origin_of(link: Link | None, project_path: Path) -> Origin:
    """It does not touch the linked file, which may be on a network share."""
    if link is None:
        return Origin("", None, 0, 0)
    nearby = None
    if link.relative and not PureWindowsPath(link.relative).anchor:
        nearby = Path(os.path.normpath(folder_of(project_path) / link.relative))
    return Origin(link.absolute, nearby, link.size, link.modified_ns)


def folder_of(project_path: Path) -> Path:
    """The folder that really holds the project, if its path is a symbolic link."""
    return Path(os.path.realpath(project_path)).parent

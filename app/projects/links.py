"""Where a stored mesh came from, in a form that survives the move to another folder or system."""

import os
from pathlib import Path, PureWindowsPath

from app.document.model.loaded_file import LoadedFile, Origin
from app.projects.manifest import Link


def origin_for(path: Path, file: LoadedFile) -> Origin | None:
    if file.origin or file.stamp is None:
        return file.origin
    modified_ns, size, _ = file.stamp
    return Origin(str(path.absolute()), path.parent.resolve() / path.name, size, modified_ns)


def link_to(path: Path, file: LoadedFile, project_path: Path) -> Link | None:
    origin = origin_for(path, file)
    if origin is None or not origin.absolute:
        return None
    relative = None
    if origin.nearby and origin.nearby.drive == (folder := folder_of(project_path)).drive:
        relative = Path(os.path.relpath(origin.nearby, folder)).as_posix()
    return Link(origin.absolute, relative, origin.size, origin.modified_ns)


def origin_of(link: Link | None, project_path: Path) -> Origin:
    """Nothing is looked at but the project's own folder."""
    if link is None:
        return Origin("", None, 0, 0)
    nearby = None
    if link.relative and not PureWindowsPath(link.relative).anchor:
        nearby = Path(os.path.normpath(folder_of(project_path) / link.relative))
    return Origin(link.absolute, nearby, link.size, link.modified_ns)


def folder_of(project_path: Path) -> Path:
    """Of the file itself, if the path is a link to it."""
    return Path(os.path.realpath(project_path)).parent

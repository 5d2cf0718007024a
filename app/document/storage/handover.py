"""What a new window needs to resume from one that lost its device.

A loss gives no warning, and the latest change is often its cause. So a handover is made at every change, and
to be quick it only identifies the meshes. It never outlives a run, and so needs no stored format.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from app.document.preferences import Preferences
from app.plate.loaded_file import LoadedFile, stamp_of
from app.plate.project import SavedProject
from app.projects.recovery import RecoveryCopy
from app.readers.input_file import is_project
from app.readers.model_file import load_file
from app.readers.saved.following import followed
from app.readers.saved.reading import read_project
from app.wording import listed
from gpu_pipeline import CancelToken, InputError


@dataclass(frozen=True)
class FileRevision:
    """Identifies one revision of a file, whether it was read from the file or from a project."""

    source: str
    """Empty for a mesh that came from no file."""
    modified_ns: int
    size: int
    triangles: int

    @staticmethod
    def of(file: LoadedFile) -> "FileRevision":
        if origin := file.origin:
            return FileRevision(origin.absolute, origin.modified_ns, origin.size, file.triangles)
        modified_ns, size, *_ = file.stamp or (0, 0)
        return FileRevision(str(file.model.path), modified_ns, size, file.triangles)


@dataclass(frozen=True, kw_only=True)
class Handover:
    saved: SavedProject
    """The project, with its `path` but with no `files`."""
    files: Mapping[Path | None, FileRevision]
    modified: bool
    recovery_folder: Path
    """Where the recovery copy is, if there is one."""
    preferences: Preferences
    is_exporting: bool
    is_to_be_placed: bool
    has_changed_files: bool = False
    """Whether changed files were shown in place of stored meshes. `files` identifies the stored ones."""


class HandoverCopy(RecoveryCopy):
    """The handed-over state, with meshes from their files, the recovery copy or recent projects."""

    def __init__(self, handover: Handover) -> None:
        super().__init__(handover.recovery_folder)
        self._handover = handover
        self.is_latest = True
        """False if a mesh was not found, so that the older state of the recovery copy was read instead."""

    def read(self, cancel: CancelToken) -> SavedProject:
        saved, missing = self._handover.saved, dict(self._handover.files)
        files: dict[Path | None, LoadedFile] = {}
        for path, name in list(missing.items()):
            if path is None or (stamp_of(path) or ())[:2] == (name.modified_ns, name.size):
                files[path] = load_file(path, saved.repair, None, cancel)
                del missing[path]
        projects = self._projects_that_store_meshes(cancel)
        while missing and (project := next(projects, None)):
            for path, stored_as in _matched(missing, project):
                files[stored_as] = project.files[stored_as].with_repair(saved.repair, cancel)
                parts = (part for part in self._handover.saved.parts if part.path == path)
                saved = saved.with_parts(*(replace(part, path=stored_as) for part in parts))
                del missing[path]
        if not missing:
            saved = replace(saved, files=files)
            if self._handover.has_changed_files:
                return followed(saved, saved.path or self.contents_path, cancel, follow=True)
            return saved
        if not self.contents_path.exists():
            names = listed(sorted(path.name for path in missing if path))
            raise InputError(f"The plate could not be brought back, for want of {names}.")
        self.is_latest = False
        return super().read(cancel)

    def _projects_that_store_meshes(self, cancel: CancelToken) -> Iterator[SavedProject]:
        own, recent = self._handover.saved.path, map(Path, self._handover.preferences.recent)
        with suppress(InputError):
            yield self.read_as_stored()
        for path in dict.fromkeys(filter(None, [own, *filter(is_project, recent)])):
            with suppress(InputError):
                yield read_project(path, follow=False, cancel=cancel)


def _matched(
    wanted: Mapping[Path | None, FileRevision], project: SavedProject
) -> list[tuple[Path | None, Path | None]]:
    """Pairs each wanted path with the project's path for the same mesh. Ambiguous meshes are left out."""
    names = {path: FileRevision.of(file) for path, file in project.files.items()}
    stored = {name: path for path, name in names.items()}
    counts = Counter(wanted.values()) | Counter(names.values())
    return [
        (path, stored[name])
        for path, name in wanted.items()
        if name in stored and (name.source or counts[name] == 1)
    ]

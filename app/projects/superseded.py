"""A changed file is sliced in place of a project's mesh, but the project goes on storing that mesh."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from app.document.model.following import Follower
from app.document.model.loaded_file import LoadedFile
from app.document.model.project import Part, Project
from app.projects.links import origin_for


@dataclass(frozen=True)
class StoredFile:
    """What a project holds of the file at `path`, and the parts that it had made of that."""

    path: Path
    file: LoadedFile
    parts: tuple[Part, ...]

    def is_superseded_by(self, other: LoadedFile) -> bool:
        """A file that was only read again with another repair switch is the same file."""
        is_reread = other.stamp == self.file.stamp and other.repaired != self.file.repaired
        return not (is_reread or other.has_content_of(self.file))


def with_stored_file(
    project: Project, files: Mapping[Path | None, LoadedFile], stored: StoredFile
) -> tuple[Project, dict[Path | None, LoadedFile]]:
    """The parts keep their present places. Objects that the changed file lacks get their old ones."""
    openings = {part.opening for part in stored.parts}
    # Below the file itself, where no real one can be. The user may have added the changed file as well.
    name = stored.path / str(min(openings)) / stored.path.name
    parts = [replace(part, path=name) if part.opening in openings else part for part in project.parts]
    first_unused = max(part.key for part in (*parts, *stored.parts)) + 1
    follower = Follower(name, files[stored.path], stored.file, count(first_unused))
    project = follower(replace(project, parts=tuple(parts)))

    order = {opening: place for place, opening in enumerate(dict.fromkeys(part.opening for part in parts))}
    kept = [part for part in project.parts if part.key < first_unused]
    dropped = [part for part in stored.parts if part.object_name in follower.added and part.opening in order]
    parts = sorted(
        [*kept, *(replace(part, path=name) for part in dropped)], key=lambda one: order[one.opening]
    )
    detached = replace(stored.file, stamp=None, origin=origin_for(stored.path, stored.file))
    return replace(project, parts=tuple(parts)), {**files, name: detached}

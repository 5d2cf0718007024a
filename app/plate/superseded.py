"""A changed file is sliced in place of a project's mesh, but the project goes on storing that mesh."""

from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from app.plate.following import Follower
from app.plate.loaded_file import LoadedFile, origin_for
from app.plate.part import Part
from app.plate.project import Project


@dataclass(frozen=True)
class StoredFile:
    """What a project holds of the file at `path`, and the parts that it had made of that."""

    path: Path
    file: LoadedFile
    parts: tuple[Part, ...]
    shown: LoadedFile
    """The file as it was last read."""

    @property
    def is_superseded(self) -> bool:
        """A file that was only read again with another repair switch is the same file."""
        is_reread = self.shown.stamp == self.file.stamp and self.shown.repaired != self.file.repaired
        return not (is_reread or self.shown.has_content_of(self.file))

    def openings_in(self, project: Project) -> set[int]:
        """Those that the user has not removed, even if the changed file has none of their objects."""
        present, dropped = {part.opening for part in project.parts}, set(self._dropped_parts())
        removed = {part.opening for part in self.parts if part.opening not in present and part not in dropped}
        return {part.opening for part in self.parts} - removed

    def put_back(self, project: Project) -> tuple[Project, dict[Path | None, LoadedFile]]:
        """With the file to add. Parts keep their places, and those that the changed file lacks come back."""
        if not (openings := self.openings_in(project)):
            return project, {}
        # Below the file itself, where no real one can be. The user may have added the changed file as well.
        name = self.path / str(min(openings)) / self.path.name
        parts = [replace(part, path=name) if part.opening in openings else part for part in project.parts]
        first_unused = max(part.key for part in (*parts, *self.parts)) + 1
        follower = Follower(name, self.shown, self.file, count(first_unused))
        project = follower(replace(project, parts=tuple(parts)))

        dropped = [replace(part, path=name) for part in self._dropped_parts() if part.opening in openings]
        order = {one: place for place, one in enumerate(dict.fromkeys(p.opening for p in (*parts, *dropped)))}
        kept = [part for part in project.parts if part.key < first_unused]
        parts = sorted([*kept, *dropped], key=lambda part: order[part.opening])
        detached = replace(self.file, stamp=None, origin=origin_for(self.path, self.file))
        return replace(project, parts=tuple(parts)), {name: detached}

    def _dropped_parts(self) -> list[Part]:
        lacking = set(Follower(self.path, self.shown, self.file, count()).added)
        return [part for part in self.parts if part.object_name in lacking]

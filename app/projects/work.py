"""Which project a document is, and whether closing it would lose anything."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from app.document.base.events import Change
from app.document.document import Document
from app.document.model.history import MOST_STEPS
from app.document.model.project import Project
from app.projects.manifest import SETTINGS, View
from app.projects.saved import SavedProject
from app.writers.choices import ExportChoices
from gpu_pipeline import support

# The other settings stay for the next run, with or without a project.
_FORGOTTEN = [name for name in SETTINGS if not getattr(support.SETTINGS.get(name), "remembered", False)]


@dataclass(frozen=True)
class State:
    """All that counts as a change. Looking at the layers is none."""

    project: Project
    repair: bool
    export: ExportChoices

    @property
    def handiwork(self) -> object:
        """What is lost when models that were never saved as a project are closed."""
        project = self.project
        return project.parts, project.kit, [getattr(project.settings, name) for name in _FORGOTTEN]


class Work:
    def __init__(self, document: Document, on_change: Callable[[], None]) -> None:
        self._document, self._on_change = document, on_change
        self.path: Path | None = None
        self.modified = False
        self.number = 0
        """Rises whenever other work takes the place of this."""
        self._saved: State | None = None
        # Undo can lead back to models that were opened earlier.
        self._as_opened: deque[object] = deque(maxlen=MOST_STEPS + 1)
        document.files.after_replacing = self._file_followed
        document.events.listen(Change.PROJECT | Change.ACTIVITY, self._update)

    @property
    def state(self) -> State:
        """Without a drag that is under way."""
        document = self._document
        project = document.edit.history.current
        if project.settings.adapter is not None:
            project = replace(project, settings=replace(project.settings, adapter=None))
        return State(project, document.files.repair, document.exporting.choices)

    @property
    def name(self) -> str:
        if self.path:
            return self.path.name
        names = list({part.opening: part.file_name for part in self._document.project.parts}.values())
        return "".join(names[:1]) + (f" and {len(names) - 1} more" if len(names) > 1 else "")

    @property
    def stem(self) -> Path:
        """A place and a name, with no extension, for the files that are made of the work."""
        document = self._document
        if self.path:
            return self.path.with_name(self.path.stem)
        for part in (*document.project.bodies, *document.project.parts):
            if part.path:
                folder = Path.home() if document.files.of(part).is_detached else part.path.parent
                return folder / part.path.stem
        return Path.home() / ("sample" if any(part.is_sample for part in document.project.parts) else "plate")

    def snapshot(self, view: View) -> SavedProject:
        """It is immutable, and so may go to another thread."""
        state = self.state
        return SavedProject(
            state.project, dict(self._document.files.loaded), state.repair, state.export, view
        )

    def begin(self, path: Path | None, *, is_saved: bool) -> None:
        """For a project that has just been put into the document."""
        self.number += 1
        self._as_opened.clear()
        self.note_saved(path, self.state if is_saved else None)

    def note_saved(self, path: Path | None, state: State | None) -> None:
        self.path, self._saved = path, state
        self._update()
        self._on_change()

    def note_models(self, count: int, *, added: bool) -> None:
        """For model files that have just been read. Adding is work, unless only the sample was there."""
        stand_alone = len({part.opening for part in self._document.project.parts}) == count
        if not added or (stand_alone and self.path is None):
            self.number += 1
            self._as_opened.append(self.state.handiwork)
            self.note_saved(None, None)

    def _file_followed(self) -> None:
        """The file may have other objects now, which is not the user's doing."""
        if not self.modified and self.path:
            self._saved = self.state
        elif not self.modified:
            self._as_opened.append(self.state.handiwork)

    def _update(self) -> None:
        state = self.state
        if self.path:
            modified = state != self._saved
        else:
            modified = bool(state.project.parts) and state.handiwork not in self._as_opened
        if modified != self.modified:
            self.modified = modified
            self._on_change()

"""Which project a document has open, and whether closing it would lose anything."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from app.document.base.events import Change
from app.document.document import Document
from app.document.edits.defaults import OF_ONE_MODEL, for_saved_project
from app.document.edits.history import MOST_STEPS
from app.document.storage.preference_keeper import PreferenceKeeper
from app.plate.export_options import ExportChoices
from app.plate.following import is_superseded, openings_of
from app.plate.project import Defaults, SavedProject, StoredFile
from app.plate.view import View


def _plate_edits(project: SavedProject) -> object:
    """What is lost when models that were never saved as a project are closed."""
    return project.parts, project.kit, [getattr(project.plate_settings, name) for name in OF_ONE_MODEL]


class _Work(NamedTuple):
    """What a workspace knows beside the steps of undo."""

    path: Path | None
    saved: SavedProject | None
    stored: list[StoredFile]
    repair: bool
    export: ExportChoices


class Workspace:
    def __init__(
        self, document: Document, preference_keeper: PreferenceKeeper, on_change: Callable[[], None]
    ) -> None:
        self._document, self._preference_keeper, self._on_change = document, preference_keeper, on_change
        self.modified = False
        self.number = 0
        """Rises when another project is opened, so that a save which ends later does not rename it."""
        self._saved: SavedProject | None = None
        # Undo can lead back to models that were opened earlier.
        self._as_opened: deque[object] = deque(maxlen=MOST_STEPS + 1)
        self._last_step = self._this_step = frozenset[int]()
        """The openings before and after their latest change."""
        self._beyond: dict[tuple[frozenset[int], frozenset[int]], _Work] = {}
        """By the openings before and after: the work to which undoing or redoing an Open leads."""
        self._stored: list[StoredFile] = []
        self._superseded: list[StoredFile] = []
        document.files.after_replacing = self._note_reload
        document.events.listen(Change.PROJECT | Change.ACTIVITY, self._update)

    @property
    def path(self) -> Path | None:
        return self._document.edit.project_path

    @property
    def superseded(self) -> tuple[StoredFile, ...]:
        """The project's stored meshes in whose place a changed file is shown."""
        return tuple(one for one in self._superseded if openings_of(one, self._document.project))

    @property
    def state(self) -> SavedProject:
        """What decides whether there are unsaved changes. It leaves out the view and an unfinished drag."""
        document = self._document
        project = document.edit.history.current
        settings = replace(project.plate_settings, adapter=None)
        return replace(
            project, plate_settings=settings, repair=document.files.repair, export=document.exporting.choices
        )

    @property
    def name(self) -> str:
        if self.path:
            return self.path.name
        names = list({part.opening: part.file_name for part in self._document.project.parts}.values())
        return "".join(names[:1]) + (f" and {len(names) - 1} more" if len(names) > 1 else "")

    @property
    def stem(self) -> Path:
        """The folder and name, with no extension, that are suggested for saving and exporting."""
        document = self._document
        if self.path:
            return self.path.with_name(self.path.stem)
        for part in (*document.project.bodies, *document.project.parts):
            if part.path:
                folder = Path.home() if document.project.file_of(part).is_detached else part.path.parent
                return folder / part.path.stem
        return Path.home() / ("sample" if any(part.is_sample for part in document.project.parts) else "plate")

    def snapshot(self, view: View) -> SavedProject:
        """The project as it would be saved. It is immutable, and so may go to another thread."""
        return replace(self.state, view=view, superseded=self.superseded)

    def begin(self, saved: SavedProject, *, is_saved: bool) -> None:
        """Puts a project into the document, with nothing to undo. The view is left to the caller."""
        document = self._document
        saved = saved.renumbered(document.edit.new_key)
        self._preference_keeper.before_opening_project()
        document.files.repair = saved.repair
        document.exporting.choices = saved.export or document.exporting.choices
        document.files.adopt(saved.files)
        document.edit.open_project(replace(saved, view=View(), path=None, superseded=()))
        self.number += 1
        self._as_opened.clear()
        self._beyond.clear()
        # The recovery copy of models that were never saved has no meshes to keep, but for those that changed.
        self._note_stored(saved if saved.path else replace(saved, files={}))
        self._set_saved(saved.path and saved.path.absolute(), self.state if is_saved else None)

    def resume(self, defaults: Defaults, *, modified: bool) -> None:
        """After `begin` with a handover: restores what the lost window knew beside the project."""
        self._document.edit.set_defaults(defaults)
        if defaults.before_project is None:
            self._preference_keeper.keep_as_own()
        if not modified:
            self._as_opened.append(_plate_edits(self.state))
            self._set_saved(self.path, self.state)

    def note_saved(self, saved: SavedProject, path: Path, state: SavedProject) -> None:
        self._document.edit.set_defaults(for_saved_project(self._document.edit.history.current))
        if not saved.superseded:
            self._document.edit.history.rewrite(lambda project: replace(project, remarks=()))
        self._preference_keeper.after_saving_project()
        self._beyond = {
            step: work._replace(saved=None) if work.path == path else work
            for step, work in self._beyond.items()
        }
        self._note_stored(saved)
        self._set_saved(path, state)

    def note_models(self, count: int, *, added: bool) -> None:
        """Notes `count` models that were just read. Adding one is a change, unless it replaces the sample."""
        stand_alone = len({part.opening for part in self._document.project.parts}) == count
        if not added or (stand_alone and self.path is None):
            self._update()
            self._leave_work()
            self._as_opened.append(_plate_edits(self.state))
            self._note_stored(SavedProject())
            self._set_saved(None, None)
            self._preference_keeper.after_opening_models()

    def _leave_work(self) -> None:
        document = self._document
        self.number += 1
        work = _Work(self.path, self._saved, self._stored, document.files.repair, document.exporting.choices)
        # An empty plate is also reached by removing parts, which must not lead to another project.
        if self._this_step and self._last_step:
            self._beyond[self._this_step, self._last_step] = work
        if len(self._beyond) > MOST_STEPS:
            del self._beyond[next(iter(self._beyond))]

    def _return_to(self, work: _Work) -> None:
        document = self._document
        self._leave_work()
        if work.path:
            self._preference_keeper.before_opening_project()
            document.exporting.choices = work.export
            if document.files.repair != work.repair:
                document.edit.set_repair(work.repair)
        else:
            self._preference_keeper.after_opening_models()
        self._stored = work.stored
        self._find_superseded()
        self._set_saved(work.path, work.saved)

    def _set_saved(self, path: Path | None, saved: SavedProject | None) -> None:
        self._document.edit.project_path, self._saved = path, saved
        self._update()
        self._on_change()

    def _note_stored(self, saved: SavedProject) -> None:
        self._stored = list(saved.superseded)
        known = {part.opening for one in saved.superseded for part in one.parts}
        for path, file in saved.files.items():
            parts = tuple(part for part in saved.parts if part.path == path and part.opening not in known)
            self._stored += [StoredFile(path, file, parts, file)] if path and parts else []
        self._find_superseded()

    def _find_superseded(self) -> None:
        loaded = self._document.files.loaded
        self._stored = [replace(one, shown=loaded.get(one.path, one.shown)) for one in self._stored]
        self._superseded = [one for one in self._stored if is_superseded(one)]

    def _note_reload(self) -> None:
        """A reloaded file may add or drop parts, which must not count as an unsaved change."""
        self._find_superseded()
        if not self.modified and self.path:
            self._saved = self.state
        elif not self.modified:
            self._as_opened.append(_plate_edits(self.state))

    def _update(self) -> None:
        state = self.state
        if (openings := frozenset(part.opening for part in state.parts)) != self._this_step:
            self._last_step, self._this_step = self._this_step, openings
            if work := self._beyond.pop((self._last_step, openings), None):
                return self._return_to(work)
        if self.path:
            modified = state != self._saved
        else:
            modified = bool(state.parts) and _plate_edits(state) not in self._as_opened
        if modified != self.modified:
            self.modified = modified
            self._on_change()

"""The File menu's opening and saving, the window's title, and the question before unsaved work is lost."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from app.document.base.events import Change
from app.document.base.worker import Post
from app.document.document import Document
from app.document.preferences import Preferences
from app.document.storage.opening import ProjectOpener, dismiss_remarks
from app.document.storage.preference_keeper import PreferenceKeeper
from app.document.storage.saving import ProjectSaver
from app.document.storage.workspace import Workspace
from app.projects.overrides import Overrides
from app.readers import EXTENSIONS
from app.readers.input_file import PROJECT_EXTENSION, REPRODUCER_EXTENSION, is_print_file, is_project
from app.ui.dialogs.messages import ask, ask_where_to_save
from app.ui.shell.recovery import RecoveryKeeper
from app.ui.shell.stored_view import StoredView
from app.wording import listed
from app.writers.mesh import MESH_EXTENSIONS
from gpu_pipeline import InputError

_PROJECTS = f"Layerscope projects (*{PROJECT_EXTENSION})"


class ProjectFiles:
    def __init__(
        self,
        window: QWidget,
        document: Document,
        post: Post,
        view: StoredView,
        preference_keeper: PreferenceKeeper,
        preferences: Preferences,
        recovery_folder: Path | None,
        show_recent: Callable[[], None],
    ) -> None:
        """With no `recovery_folder`, nobody is at the window, as for a screenshot, and nothing is asked."""
        self._window, self._document, self._view = window, document, view
        self._preferences, self._show_recent = preferences, show_recent
        document.files.after_reading = self._models_read
        self.workspace = workspace = Workspace(document, preference_keeper, self._show_title)
        self._opening = ProjectOpener(document, workspace, self.guard, view.show, self._note_used)
        self._saving = ProjectSaver(document, workspace, self._note_used)
        self.recovery: RecoveryKeeper | None = None
        if recovery_folder:
            self.recovery = RecoveryKeeper(window, document, post, workspace, view.current, recovery_folder)
        document.events.listen(Change.PROJECT, self._show_title)
        self._show_title()

    def open(self, paths: Sequence[Path | None], overrides: Overrides | None = None) -> None:
        """A path of None is the sample. `overrides` apply only to projects."""
        files = [path for path in paths if path]
        if any(map(is_project, files)):
            self.guard(partial(self._opening.open, files, overrides or Overrides()))
        elif paths:
            self.guard(partial(self._document.edit.open, paths))

    def add(self, paths: Sequence[Path]) -> None:
        # An emptied project must not take a printer file, which would strip its settings.
        if any(map(is_print_file, paths)) and not self._document.project.parts:
            self.open(paths)
            return
        self._document.edit.open([path for path in paths if not is_project(path)], add=True)
        if projects := list(filter(is_project, paths)):
            self._opening.add(projects)

    def take_dropped(self, paths: Sequence[Path]) -> None:
        """Dropped files are added, but a project that is dropped on an empty window opens whole."""
        is_empty = (
            all(part.is_sample for part in self._document.project.parts) and self.workspace.path is None
        )
        # A printer file opens alone, so it takes the place of the models, and they take its place.
        is_alone = self._document.project.print_file or any(map(is_print_file, paths))
        if is_alone or (is_empty and any(map(is_project, paths))):
            self.open(paths)
        else:
            self.add(paths)

    def choose(self, *, add: bool = False) -> None:
        names, _ = QFileDialog.getOpenFileNames(self._window, "Add" if add else "Open", *self._what_opens())
        (self.add if add else self.open)([Path(name) for name in names])

    def choose_baseline(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self._window, "Compare with", *self._what_opens())
        if name:
            self._document.comparing.with_file(Path(name), self._document.edit.selected)

    def _what_opens(self) -> tuple[str, str]:
        """The folder to start in, and the kinds of file."""
        folder = str(Path(self._preferences.recent[0]).parent) if self._preferences.recent else ""
        patterns = " ".join(f"*{ending} *{ending.upper()}" for ending in EXTENSIONS)
        return folder, f"Models, projects and printer files ({patterns});;{_PROJECTS};;All files (*)"

    def save(self, then: Callable[[], None] | None = None) -> None:
        """`then` is called only if the project was saved."""
        if self._saving.running:
            self._saving.afterwards(partial(self.save, then))
        elif self.workspace.path:
            self._save_to(self.workspace.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], None] | None = None, suggested: Path | None = None) -> None:
        def chosen(typed: Path) -> None:
            path = typed if is_project(typed) else Path(f"{typed}{PROJECT_EXTENSION}")
            if path != typed and path.exists():
                # The dialog has not asked whether to replace the file with the added ending.
                self.save_as(then, path)
            else:
                self._save_to(path, then)

        name = str(suggested or self.workspace.path or f"{self.workspace.stem}{PROJECT_EXTENSION}")
        ask_where_to_save(self._window, "Save the project", name, {_PROJECTS: PROJECT_EXTENSION}, chosen)

    def choose_mesh_file(self) -> None:
        kinds = {f"{ending[1:].upper()} (*{ending})": ending for ending in MESH_EXTENSIONS}
        name, save = f"{self.workspace.stem}-mended", self._document.exporting.save_mesh
        ask_where_to_save(self._window, "Save the mended mesh", name, kinds, save)

    def choose_reproducer(self) -> None:
        index = self._document.cursor.index
        save = partial(self._document.exporting.save_reproducer, index=index)
        # Its name leaves out the model's, which the file does not hold either.
        name = str(self.workspace.stem.with_name(f"layer-{index + 1}"))
        kinds = {f"Reproducers (*{REPRODUCER_EXTENSION})": REPRODUCER_EXTENSION}
        ask_where_to_save(self._window, "Save a reproducer of this layer", name, kinds, save)

    def choose_picture(self) -> None:
        kind = "PNG pictures (*.png)"
        if name := QFileDialog.getSaveFileName(self._window, "Save a picture", "layerscope.png", kind)[0]:
            self._document.notices.dismiss("picture")
            try:
                self.save_picture(Path(name))
            except InputError as error:
                self._document.notices.error("picture", str(error), until="opening")

    def save_picture(self, path: Path) -> None:
        self._document.exporting.require_other_than_models(path)
        if not self._window.grab().save(str(path), "PNG"):
            raise InputError(f"Cannot write {path}: its folder is missing, read-only or full.")

    @property
    def needs_care(self) -> bool:
        """Whether `guard` would ask or wait."""
        return self._saving.running or (self.workspace.modified and self.recovery is not None)

    def guard(self, proceed: Callable[[], None]) -> None:
        """Calls `proceed` once any unsaved work has been saved or discarded."""
        if self._saving.running:
            self._saving.afterwards(partial(self.guard, proceed))
        elif self.needs_care:
            name = self.workspace.name + ("" if self.workspace.path else " as a project")
            save: Callable[[], None] = partial(self.save, partial(self.guard, proceed))
            answers = {"&Save": save, "&Discard": proceed}
            ask(self._window, f"Save the changes to {name}?", "They are lost if you discard them.", answers)
        else:
            proceed()

    def offer_recovery(self) -> None:
        if self.recovery:
            self.recovery.offer(self._opening, self.guard)

    def _models_read(self, paths: list[Path | None], in_place_of_others: bool) -> None:
        if in_place_of_others:
            dismiss_remarks(self._document.notices)
        self.workspace.note_models(len(paths), added=not in_place_of_others)
        for path in filter(None, paths):
            self._note_used(path)

    def _note_used(self, path: Path) -> None:
        self._preferences.note_opened(path)
        self._show_recent()

    def _show_title(self) -> None:
        modified = self.workspace.modified
        # Qt puts the mark of unsaved work in place of [*], unless it is doubled.
        name = self.workspace.name.replace("[*]", "[*][*]") + "[*]" * modified
        self._window.setWindowTitle(f"{name} – Layerscope" if name else "Layerscope")
        self._window.setWindowModified(modified)

    def _save_to(self, path: Path, then: Callable[[], None] | None) -> None:
        def start(*, replace_meshes: bool) -> None:
            self._saving.start(path.absolute(), self._view.current(), replace_meshes=replace_meshes)
            if then:
                self._saving.afterwards(then)

        if not (names := list(dict.fromkeys(one.path.name for one in self.workspace.superseded))):
            start(replace_meshes=False)
            return
        meshes, files = ("mesh", "file") if len(names) == 1 else ("meshes", "files")
        ask(
            self._window,
            f"Replace the stored {meshes} with the changed {listed(names)}?",
            f"The window shows the changed {files}. The project may hold the only copy of the earlier "
            f"{meshes}. Everything else is saved either way.",
            {
                f"&Keep the stored {meshes}": partial(start, replace_meshes=False),
                "&Replace": partial(start, replace_meshes=True),
            },
        )

"""The File menu's opening and saving, and the question before unsaved work is lost."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from app.document.base.worker import Post
from app.document.document import Document
from app.document.storage.opening import Opening, dismiss_remarks
from app.document.storage.remembering import Remembering
from app.document.storage.saving import Saving
from app.document.storage.workspace import Workspace
from app.projects.overrides import Overrides
from app.readers import EXTENSIONS
from app.readers.input_file import PROJECT_EXTENSION, is_project
from app.ui.dialogs.messages import ask
from app.ui.shell.recovery import RecoveryKeeper
from app.ui.shell.stored_view import StoredView
from app.wording import listed

_PROJECTS = f"Layerscope projects (*{PROJECT_EXTENSION})"


class ProjectFiles:
    def __init__(
        self,
        window: QWidget,
        document: Document,
        post: Post,
        view: StoredView,
        remembering: Remembering,
        recovery_folder: Path | None,
        *,
        on_change: Callable[[], None],
        on_used: Callable[[Path], None],
    ) -> None:
        """With no `recovery_folder`, nobody is at the window, as for a screenshot, and nothing is asked."""
        self._window, self._document, self._view = window, document, view
        self._on_used = on_used
        document.files.after_reading = self._models_read
        self.workspace = workspace = Workspace(document, remembering, on_change)
        self._opening = Opening(document, workspace, self.guard, view.show, on_used)
        self._saving = Saving(document, workspace, on_used)
        self.recovery = (
            RecoveryKeeper(window, document, post, workspace, view.current, recovery_folder)
            if recovery_folder
            else None
        )

    def open(self, paths: Sequence[Path | None], overrides: Overrides | None = None) -> None:
        """None is the sample. `overrides` are for projects."""
        files = [path for path in paths if path]
        if any(map(is_project, files)):
            self.guard(partial(self._opening.open, files, overrides or Overrides()))
        elif paths:
            self.guard(partial(self._document.edit.open, paths))

    def add(self, paths: Sequence[Path]) -> None:
        self._document.edit.open([path for path in paths if not is_project(path)], add=True)
        if projects := list(filter(is_project, paths)):
            self._opening.add(projects)

    def take_dropped(self, paths: Sequence[Path]) -> None:
        """They are added. But with nothing to add it to, a project opens whole."""
        is_empty = (
            all(part.is_sample for part in self._document.project.parts) and self.workspace.path is None
        )
        if is_empty and any(map(is_project, paths)):
            self.open(paths)
        else:
            self.add(paths)

    def choose(self, folder: str, *, add: bool) -> None:
        patterns = " ".join(f"*{ending} *{ending.upper()}" for ending in EXTENSIONS)
        kinds = f"Models and projects ({patterns});;{_PROJECTS};;All files (*)"
        names, _ = QFileDialog.getOpenFileNames(self._window, "Add" if add else "Open", folder, kinds)
        (self.add if add else self.open)([Path(name) for name in names])

    def save(self, then: Callable[[], None] | None = None) -> None:
        """`then` is called only if the project was saved."""
        if self._saving.running:
            self._saving.afterwards(partial(self.save, then))
        elif self.workspace.path:
            self._save_to(self.workspace.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], None] | None = None, suggested: Path | None = None) -> None:
        def chosen(name: str) -> None:
            path = Path(name) if is_project(Path(name)) else Path(name + PROJECT_EXTENSION)
            if path != Path(name) and path.exists():
                # The dialog has not asked whether to replace this one.
                self.save_as(then, path)
            else:
                self._save_to(path, then)

        suggested = suggested or self.workspace.path or Path(f"{self.workspace.stem}{PROJECT_EXTENSION}")
        dialog = QFileDialog(self._window, "Save the project", str(suggested), _PROJECTS)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(PROJECT_EXTENSION)
        dialog.fileSelected.connect(chosen)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    @property
    def needs_care(self) -> bool:
        """Whether `guard` would ask or wait."""
        return self._saving.running or (self.workspace.modified and self.recovery is not None)

    def guard(self, proceed: Callable[[], None]) -> None:
        if self._saving.running:
            self._saving.afterwards(partial(self.guard, proceed))
        elif self.needs_care:
            ask(
                self._window,
                f"Save the changes to {self.workspace.name}"
                + ("?" if self.workspace.path else " as a project?"),
                "They are lost if you discard them.",
                {"&Save": partial(self.save, partial(self.guard, proceed)), "&Discard": proceed},
                otherwise="Cancel",
            )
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
            self._on_used(path)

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
            otherwise="Cancel",
        )

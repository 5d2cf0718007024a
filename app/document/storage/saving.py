"""Saves a document's project in the background, and says how that went."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.document.base.events import Change
from app.document.base.worker import Task
from app.document.document import Document
from app.document.storage.opening import dismiss_remarks
from app.document.storage.workspace import Workspace
from app.plate.view import View
from app.projects.writing import write_project

_KEY = "save"


class ProjectSaver:
    def __init__(self, document: Document, workspace: Workspace, on_saved: Callable[[Path], None]) -> None:
        self._document, self._workspace, self._on_saved = document, workspace, on_saved
        self._path: Path | None = None
        self._waiting: list[Callable[[], None]] = []
        document.events.listen(Change.ACTIVITY, self._notice_cancel)

    @property
    def running(self) -> bool:
        return self._path is not None

    def start(self, path: Path, view: View, *, replace_meshes: bool) -> None:
        """With `replace_meshes`, changed files are stored in place of the project's own meshes."""
        if self.running:
            self.afterwards(partial(self.start, path, view, replace_meshes=replace_meshes))
            return
        workspace, notices = self._workspace, self._document.notices
        saved, state, number = workspace.snapshot(view), workspace.state, workspace.number
        if replace_meshes:
            saved = replace(saved, superseded=())

        def write(task: Task) -> None:
            write_project(saved, path, progress=task.progress, cancel=task.cancel)

        def done(_: None) -> None:
            notices.dismiss(_KEY)
            if workspace.number == number:
                workspace.note_saved(saved, path, state)
                if not workspace.superseded:
                    dismiss_remarks(notices)
            self._on_saved(path)
            # After a cancel that came too late, another save may be running.
            if not self._document.saver.tasks:
                for proceed in self._end():
                    proceed()

        def failed(message: str) -> None:
            self._end()
            notices.error(_KEY, f"The project was not saved. {message}", until="opening")

        notices.dismiss(_KEY)
        self._document.saver.submit(_KEY, f"Saving {path.name}", write, done, failed, irreversible=True)
        self._path = path

    def afterwards(self, proceed: Callable[[], None]) -> None:
        """Calls `proceed` when the running save succeeds, and never if it fails or is cancelled."""
        self._waiting.append(proceed)

    def _notice_cancel(self) -> None:
        if self._path and not self._document.saver.tasks:
            text = f"Saving was cancelled, so {self._path.name} was not written."
            self._end()
            self._document.notices.warn(_KEY, [text], until="opening")

    def _end(self) -> list[Callable[[], None]]:
        waiting, self._waiting, self._path = self._waiting, [], None
        return waiting

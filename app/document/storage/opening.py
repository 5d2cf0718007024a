"""Reads projects in the background, and puts them into a document."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from app.document.base.notices import Notice, Notices, Offer, Until
from app.document.base.worker import Task
from app.document.document import Document
from app.document.edits.files import named_files
from app.document.storage.workspace import Workspace
from app.plate.project import Remark, SavedProject
from app.plate.view import View
from app.projects.merging import project_of
from app.projects.overrides import Overrides
from app.projects.recovery import RecoveryCopy
from app.readers.input_file import is_project
from app.readers.saved.following import newer_remark
from app.readers.saved.reading import read_project

Guard = Callable[[Callable[[], None]], None]
"""Asks about unsaved changes, and calls the function unless the user cancels."""


def dismiss_remarks(notices: Notices) -> None:
    for key, _ in notices:
        if isinstance(key, tuple) and key[0] == "remark":
            notices.dismiss(key)


class ProjectOpener:
    """The open project stays until the new one is fully read, so a bad file loses nothing."""

    def __init__(
        self,
        document: Document,
        workspace: Workspace,
        guard: Guard,
        show_view: Callable[[View], None],
        on_opened: Callable[[Path], None],
    ) -> None:
        self._document, self._workspace, self._guard = document, workspace, guard
        self._show_view, self._on_opened = show_view, on_opened
        document.files.after_change_on_disk = self._remark_on_change

    def open(self, paths: Sequence[Path], overrides: Overrides) -> None:
        """At least one of `paths` is a project. Several files together make one that is not saved yet."""
        self._replace_project(
            named_files(paths),
            lambda task: overrides.open(paths, task.progress, task.cancel),
            is_saved=len(paths) == 1,
            with_offers=len(paths) == 1,
            then=partial(self._note_opened, paths),
        )

    def add(self, paths: Sequence[Path]) -> None:
        """Adds the parts of these projects, and none of their settings."""
        document, repair = self._document, self._document.files.repair

        def read(task: Task) -> SavedProject:
            return project_of(paths, repair=repair, progress=task.progress, cancel=task.cancel)

        def arrived(saved: SavedProject) -> None:
            document.files.adopt(saved.files)
            document.edit.add_parts(saved.renumbered(document.edit.new_key))
            self._remark(saved.remarks, with_offers=False, until="edit")
            self._note_opened(paths)

        document.files.request(named_files(paths), read, arrived, supersede=False)

    def recover(self, copy: RecoveryCopy, done: Callable[[], None]) -> None:
        self._replace_project(
            "the recovery copy", lambda task: copy.read(task.cancel), is_saved=False, then=done
        )

    def _reopen(self, **choices: Any) -> None:
        if (path := self._workspace.path) is None:
            return

        def read(task: Task) -> SavedProject:
            return read_project(path, **choices, progress=task.progress, cancel=task.cancel)

        self._guard(partial(self._replace_project, path.name, read, is_saved=True))

    def _replace_project(
        self,
        what: str,
        read: Callable[[Task], SavedProject],
        *,
        is_saved: bool,
        with_offers: bool = True,
        then: Callable[[], None] = lambda: None,
    ) -> None:
        before = self._workspace.state

        def begin(saved: SavedProject) -> None:
            self._workspace.begin(saved, is_saved=is_saved)
            self._show_view(saved.view)
            self._remark(saved.remarks, with_offers=with_offers and saved.path is not None)
            then()

        def arrived(saved: SavedProject) -> None:
            if self._workspace.state == before:
                begin(saved)
            else:
                # Edits made during the reading would be lost, so the user is asked again.
                self._guard(partial(begin, saved))

        self._document.files.request(what, read, arrived, supersede=True)

    def _remark(self, remarks: Sequence[Remark], *, with_offers: bool, until: Until = "opening") -> None:
        """Shows a notice for each kind. Its offer reopens the project with the other choice of meshes."""
        for kind in dict.fromkeys(one.kind for one in remarks):
            alike = [one for one in remarks if one.kind == kind]
            offer: Offer | None = None
            if with_offers and kind == "newer":
                offer = ("Use the stored meshes", partial(self._reopen, follow=False))
            elif with_offers and kind not in ("unreadable", "lifted"):
                label = "Follow it" if len(alike) == 1 else "Follow them"
                offer = (label, partial(self._reopen, trusted=[one.path for one in alike]))
            text = "\n".join(one.text for one in alike)
            notice = Notice(
                "info" if kind == "on_a_share" else "warning",
                text,
                offer,
                "edit" if kind == "lifted" else until,
            )
            self._document.notices.show(("remark", kind), notice)

    def _remark_on_change(self) -> None:
        self._document.notices.dismiss(("remark", "newer"))
        paths = dict.fromkeys(one.path for one in self._workspace.superseded)
        self._remark(list(map(newer_remark, paths)), with_offers=self._workspace.path is not None)

    def _note_opened(self, paths: Sequence[Path]) -> None:
        for path in sorted(paths, key=is_project):
            self._on_opened(path.absolute())

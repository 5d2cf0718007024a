"""Keeps a recovery copy of unsaved work, and offers those that other runs have left behind."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QDateTime, QLockFile, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from app.document.base.events import Change
from app.document.base.notices import Notice
from app.document.base.worker import Post, Task, Worker
from app.document.document import Document
from app.document.storage.opening import Guard, ProjectOpener
from app.document.storage.workspace import Workspace
from app.plate.project import SavedProject
from app.plate.view import View
from app.projects.recovery import RecoveryCopy
from app.ui.dialogs.messages import ask
from app.writers.staging import explained_errors
from gpu_pipeline import InputError, LayerscopeError

_QUIET_MS = 2000


@dataclass(frozen=True, eq=False)
class _Claim:
    """A copy belongs to whoever holds its lock, which lapses when that process dies."""

    copy: RecoveryCopy
    lock: QLockFile

    @staticmethod
    def on(folder: Path) -> "_Claim | None":
        lock = QLockFile(f"{folder}.lock")
        # By default a lock also lapses with age.
        lock.setStaleLockTime(0)
        return _Claim(RecoveryCopy(folder), lock) if lock.tryLock(0) else None

    def discard(self, _: Task | None = None) -> None:
        with suppress(LayerscopeError):
            self.copy.remove()
        self.lock.unlock()


class RecoveryKeeper:
    def __init__(
        self,
        window: QWidget,
        document: Document,
        post: Post,
        workspace: Workspace,
        view: Callable[[], View],
        folder: Path,
    ) -> None:
        self._window, self._document, self._workspace = window, document, workspace
        self._view, self._folder = view, folder
        self._worker = Worker("recovery", post, lambda: None)
        self._own: _Claim | None = None
        self._unused_name = os.urandom(8).hex()
        self._inherited: tuple[RecoveryCopy, Callable[[], None]] | None = None
        self.after_change: Callable[[], None] = lambda: None
        self._offered: _Claim | None = None
        self._copied: object = None
        self._seen: object = None
        self.timer = QTimer(window, singleShot=True, interval=_QUIET_MS)
        self.timer.timeout.connect(self._catch_up)
        document.events.listen(Change.PROJECT | Change.ACTIVITY, self._wait_for_quiet)

    @property
    def settled(self) -> bool:
        return not (self.timer.isActive() or self._worker.tasks)

    @property
    def folder(self) -> Path:
        """Where this window's copy is, or will be."""
        return self._own.copy.folder if self._own else self._folder / self._unused_name

    def snapshot(self) -> SavedProject:
        return self._workspace.snapshot(self._view())

    def take_over(self, copy: RecoveryCopy, done: Callable[[], None]) -> None:
        """Makes `offer` open this copy with no question, and then call `done`."""
        self._inherited = (copy, done)

    def offer(self, opening: ProjectOpener, guard: Guard) -> None:
        """Offers the newest copy whose window is gone. Discarding it leads to the next."""
        if self._inherited:
            copy, done = self._inherited
            self._offered = claim = _Claim.on(copy.folder) if copy.folder.is_dir() else None
            opening.recover(copy, partial(self._adopt, claim, done))
            return
        if self._offered:
            self._offered.lock.unlock()
        self._offered = claim = self._abandoned()
        if claim is None:
            return
        name, written = "an earlier run", QDateTime.fromSecsSinceEpoch(_written_at(claim.copy.folder))
        with suppress(InputError, OSError):
            name = claim.copy.contents().name or name

        def discard() -> None:
            claim.discard()
            self.offer(opening, guard)

        recover = partial(opening.recover, claim.copy, partial(self._adopt, claim))
        ask(
            self._window,
            f"Recover the unsaved work on {name}?",
            "Layerscope ended before it was saved. "
            f"The copy is from {written.toString('yyyy-MM-dd, HH:mm')}.",
            {"&Recover": partial(guard, recover), "&Discard": discard},
            otherwise="&Later",
        )

    def close(self, *, keep: bool) -> None:
        """With `keep`, unsaved work is copied now, and left to be offered."""
        self.timer.stop()
        unwanted = [key for key in self._worker.tasks if isinstance(key, _Claim)]
        self._worker.close()
        for claim in unwanted:
            claim.discard()
        if self._offered:
            self._offered.lock.unlock()
        if keep and self._workspace.modified:
            claim = self._claimed()
            try:
                self._writer(claim)(Task(""))
            finally:
                claim.lock.unlock()
        elif self._own:
            self._own.discard()

    def _adopt(self, claim: _Claim | None, done: Callable[[], None] = lambda: None) -> None:
        self._drop_own()
        self._own, self._offered = claim, None
        done()

    def _wanted(self) -> object:
        """What the copy should hold, or None if there should be none."""
        workspace, files = self._workspace, self._document.files
        return (workspace.state, workspace.path, dict(files.loaded)) if workspace.modified else None

    def _wait_for_quiet(self) -> None:
        if (wanted := self._wanted()) != self._seen:
            self._seen = wanted
            self.timer.start()
        if wanted is None and self._own:
            # The copy goes at once, or a crash would offer work that is older than what was saved.
            self._drop_own()
        self.after_change()

    def _catch_up(self) -> None:
        is_dragging = self._document.edit.preview is not None or QGuiApplication.mouseButtons()
        if is_dragging or self._worker.tasks:
            self.timer.start()
        elif (wanted := self._wanted()) not in (None, self._copied):
            try:
                write = self._writer(self._claimed())
            except LayerscopeError as error:
                self._failed(str(error))
                return
            self._copied = wanted
            dismiss = self._document.notices.dismiss
            self._worker.submit("write", "Copying", write, lambda _: dismiss("recovery"), self._failed)

    def _writer(self, claim: _Claim) -> Callable[[Task], None]:
        workspace = self._workspace
        write = partial(claim.copy.write, self.snapshot(), workspace.name, workspace.path)
        return lambda task: write(task.cancel)

    def _failed(self, message: str) -> None:
        self._copied = None
        notice = Notice("warning", f"There is no recovery copy of the latest changes. {message}")
        self._document.notices.show("recovery", notice)

    def _claimed(self) -> _Claim:
        if self._own is None:
            with explained_errors(self._folder):
                self._folder.mkdir(parents=True, exist_ok=True)
            self._own = _Claim.on(self.folder)
            self._unused_name = os.urandom(8).hex()
        if self._own is None:
            raise LayerscopeError(f"Cannot write in {self._folder}.")
        return self._own

    def _drop_own(self) -> None:
        if self._own:
            self._worker.cancel("write")
            self._worker.submit(self._own, "Removing", self._own.discard, lambda _: None, self._failed)
        self._own = self._copied = None
        self._document.notices.dismiss("recovery")

    def _abandoned(self) -> _Claim | None:
        folders = sorted(self._folder.glob("*/"), key=_written_at, reverse=True)
        for claim in filter(None, map(_Claim.on, folders)):
            if _written_at(claim.copy.folder):
                return claim
            # The folder's window died before its first copy was whole.
            claim.discard()
        return None


def _written_at(folder: Path) -> int:
    """When the folder's copy was written, in seconds since the epoch, or 0 if it has none."""
    try:
        return max(int(RecoveryCopy(folder).contents_path.stat().st_mtime), 1)
    except OSError:
        return 0

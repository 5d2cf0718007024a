"""Keeps the supervisor told of the window's state, and resumes from that after a lost device."""

import logging
import pickle
from dataclasses import replace

from PySide6.QtCore import QTimer

from app.document.base import worker
from app.document.base.notices import Notice
from app.document.storage.handover import FileRevision, Handover, HandoverCopy
from app.plate.following import with_stored_meshes
from app.supervision import link
from app.ui.shell.recovery import RecoveryKeeper
from app.ui.shell.window import Window
from viewer.rendering import device

# The cameras and the layout change too often to send each change, so they are sent at this interval.
_SEND_MS = 1000


def handed_over() -> Handover | None:
    return pickle.loads(link.earlier.handover) if link.earlier.handover else None


def give_up_devices(losses: int) -> None:
    """After the first loss the supervisor keeps slicing off the GPU, so later losses are the views'."""
    if losses == 2:
        device.draw_in_software()
    elif losses > 2:
        device.draw_nothing()


def say_what_happened(window: Window, losses: int, handover: Handover | None) -> None:
    lost = "The GPU device was lost" + (" again" if losses > 1 else "")
    sentences = [f"{lost}, so the window was started anew" + (", with nothing to undo." if handover else ".")]
    if handover and handover.is_exporting:
        sentences.append("The export was not finished.")
    given_up = "Slicing is on the CPU" + (", and the views do without the GPU," if losses > 1 else "")
    sentences.append(f"{given_up} until you next start Layerscope.")
    window.document.notices.show("lost device", Notice("warning", " ".join(sentences)))


def keep_supervisor_told(window: Window, *, is_to_be_placed: bool) -> None:
    """`is_to_be_placed` is whether flags ask to place the models that are being read."""
    logging.getLogger(worker.__name__).addFilter(_end_if_views_are_lost)
    if window.files.recovery:
        _HandoverSender(window, window.files.recovery, is_to_be_placed)


def _end_if_views_are_lost(_: logging.LogRecord) -> bool:
    """Some calls on a lost device only raise, and the worker logs that. No view would draw again."""
    if device.is_lost():
        link.end_for_lost_device()
    return True


def resume(window: Window, handover: Handover) -> None:
    copy, workspace = HandoverCopy(handover), window.files.workspace

    def arrived() -> None:
        window.jobs.choose(handover.preferences.job)
        if not copy.is_latest:
            text = "A model's file has changed or is gone, so this is the last recovery copy."
            window.document.notices.show("older copy", Notice("warning", text, until="opening"))
        else:
            workspace.resume(handover.saved.defaults, modified=handover.modified)

    assert window.files.recovery, "Only a window that keeps its work hands any over."
    window.files.recovery.take_over(copy, arrived)
    window.files.offer_recovery()


class _HandoverSender:
    def __init__(self, window: Window, recovery: RecoveryKeeper, is_to_be_placed: bool) -> None:
        self._window, self._recovery, self._is_to_be_placed = window, recovery, is_to_be_placed
        self._sent = b""
        self._openings: set[int] = set()
        self._timer = QTimer(window, interval=_SEND_MS)
        self._timer.timeout.connect(self._send)
        self._timer.start()
        window.closing.connect(self._stop)
        recovery.after_change = self._note_change

    def _stop(self) -> None:
        """A device that is lost while the window closes must not make the supervisor reopen it."""
        self._timer.stop()
        link.tell("finished", 0)

    def _note_change(self) -> None:
        openings = {part.opening for part in self._window.document.project.parts}
        if openings and openings.isdisjoint(self._openings):
            # A project that replaces another gets its path only after this event, so the sending waits.
            QTimer.singleShot(0, self._window, self._send)
        else:
            self._send()

    def _send(self) -> None:
        window, document, workspace = self._window, self._window.document, self._window.files.workspace
        if document.tasks and not document.project.parts:
            return  # Still opening, so a new window can start from the same command line.
        self._is_to_be_placed &= bool(document.tasks) and not workspace.modified
        saved = with_stored_meshes(self._recovery.snapshot())
        window.preference_keeper.update()
        self._openings = {part.opening for part in saved.parts}
        paths = {part.path for part in saved.parts if not part.shape}
        handover = Handover(
            saved=replace(saved, files={}, path=workspace.path),
            files={path: FileRevision.of(saved.files[path]) for path in paths},
            modified=workspace.modified,
            recovery_folder=self._recovery.folder,
            preferences=replace(window.preferences, layout=window.docks.saved(), job=window.jobs.name),
            is_exporting=document.exporting.running,
            is_to_be_placed=self._is_to_be_placed,
            has_changed_files=bool(workspace.superseded),
        )
        if (state := pickle.dumps(handover)) != self._sent:
            self._sent = state
            link.tell("handover", state)

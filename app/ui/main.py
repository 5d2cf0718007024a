"""Starts the application."""

import os
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from traceback import format_tb
from typing import Any

from PySide6.QtCore import QLoggingCategory, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from app.document.base.notices import Notice
from app.document.base.worker import explain, keep_responsive
from app.document.preferences import Preferences
from app.document.storage.handover import Handover
from app.exit_status import INTERRUPTED
from app.folders import settings_folder
from app.plate.project import SavedProject
from app.plate.settings import overlaid
from app.printers.catalogue import PrinterOverrides
from app.projects.overrides import Overrides
from app.readers.input_file import is_project
from app.supervision import link
from app.ui import desktop_entry
from app.ui.display import checked_display
from app.ui.panels.jobs import job_of
from app.ui.shell import resume
from app.ui.shell.window import Window
from gpu_pipeline import InputError, LayerscopeError

_PICTURE_SIZE = (1600, 1000)


def run_window(paths: Sequence[Path], overrides: Overrides, *, screenshot: Path | None) -> int:
    """Returns the exit status. A screenshot ignores the saved preferences."""
    application = start_application(only_a_picture=screenshot is not None)
    losses, handover = link.earlier.losses, resume.handed_over()
    resume.give_up_devices(losses)
    window = open_window(paths, overrides, None if screenshot else preferences_path(), handover)
    if is_to_be_placed := handover.is_to_be_placed if handover else bool(overrides.placing):
        window.document.arranging.place_as_asked(overrides.placing)
    if losses:
        resume.say_what_happened(window, losses, handover)
    if link.is_attached():
        resume.keep_supervisor_told(window, is_to_be_placed=is_to_be_placed)
    keep_responsive()
    interrupted: list[bool] = []

    def interrupt(*_: object) -> None:
        interrupted.append(True)
        QTimer.singleShot(0, partial(_abandon, window))
        QTimer.singleShot(0, application.quit)

    # A signal handler runs only in Python, to which the window's own timers return often enough.
    before = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    hook, sys.excepthook = sys.excepthook, partial(_show_unexpected, window, set())
    try:
        if screenshot is None:
            window.show()
            if not handover:
                QTimer.singleShot(0, window.files.offer_recovery)
            application.exec()
        else:
            _take_picture(window, screenshot)
    finally:
        sys.excepthook = hook
        _abandon(window)
        for number, handler in before.items():
            signal.signal(number, handler)
    return INTERRUPTED if interrupted else 0


def _show_unexpected(window: Window, seen: set[str], _: type, error: BaseException, __: object) -> None:
    """Qt carries on after an error in a slot. One in painting comes again and again, and is shown once."""
    if isinstance(error, Exception) and (where := "".join(format_tb(error.__traceback__))) not in seen:
        seen.add(where)
        QTimer.singleShot(0, window, partial(window.document.notices.error, "unexpected", explain(error)))


def _abandon(window: Window) -> None:
    try:
        if window.abandon():
            print("layerscope: The unsaved work is kept. The next window offers it.", file=sys.stderr)
    except LayerscopeError as error:
        print(f"layerscope: The latest changes could not be kept. {error}", file=sys.stderr)


def start_application(*, only_a_picture: bool) -> QApplication:
    # Qt would abort the process for want of a display.
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        if not only_a_picture:
            raise InputError(
                "There is no display for the window. Add --screenshot FILE.png, or use layerscope slice."
            )
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    # The offscreen platform otherwise remarks on each change of layout.
    QLoggingCategory.setFilterRules("default.warning=false" if only_a_picture else "")
    if not (application := QApplication.instance()):
        with checked_display() if sys.platform == "linux" else nullcontext():
            application = QApplication(["layerscope"])
    assert isinstance(application, QApplication)
    application.setApplicationName("Layerscope")
    application.setDesktopFileName(desktop_entry.NAME)
    application.setWindowIcon(QIcon(str(desktop_entry.ICON)))
    application.setStyle("Fusion")
    return application


def preferences_path() -> Path:
    return settings_folder() / "window.json"


def open_window(
    paths: Sequence[Path], overrides: Overrides, saved_at: Path | None, handover: Handover | None = None
) -> Window:
    """A window that is loading the `handover`, or else `paths`, or else the sample. It is not shown yet.

    With no place for the preferences to be `saved_at`, it keeps nothing and asks nothing.
    """
    (saved, complaint), has_project = _read_preferences(saved_at), any(map(is_project, paths))
    own = SavedProject((), saved.settings, saved.checks, printer=saved.printer)
    # With a project, the command line's printer and kit are applied later, once it has been read.
    typed = Overrides(overrides.settings) if has_project else overrides
    start = typed.over(own, saved.print_settings, saved.resin_layers)
    # A typed printer puts the remembered one aside, with its resin.
    if (last := own.printer) and (resin := own.resin):
        is_kept = start.printer is not None and start.printer.name == last.name
        if not is_kept and (resin.compensates or last.name in saved.resin_layers):
            saved.print_settings[last.name], saved.resin_layers[last.name] = last.settings, resin.slicing
    if start.printer and (own.printer is None or overrides.settings.get("check")):
        start = replace(start, checks=start.checks.without_overhangs())
    preferences = replace(saved, settings=start.plate_settings, checks=start.checks, printer=start.printer)
    preferences = handover.preferences if handover else preferences
    recovery_folder = saved_at and saved_at.with_name("recovery")
    window = Window(preferences, repair=overrides.repair is not False, recovery_folder=recovery_folder)
    window.document.printing.typed_height = overrides.settings.get("layer_height")
    if not handover:
        # A typed printer names the job even if it is the one that is remembered.
        untyped = own if overrides.printer == PrinterOverrides() else own.with_printer(None)
        window.jobs.choose(job_of(start, untyped))
    if complaint:
        window.document.notices.show("preferences", Notice("warning", complaint))

    def save(path: Path) -> None:
        final, checks = preferences.settings, preferences.checks
        # Settings that were read from a file lack their defaults in `vars`.
        restored = _restored(*map(asdict, (start.plate_settings, final, saved.settings)))
        preferences.settings = overlaid(final, restored)
        kinds = checks.kinds - (start.checks.kinds - saved.checks.kinds)
        kinds |= saved.checks.kinds - start.checks.kinds
        preferences.checks = checks.changed(
            kinds, **_restored(start.checks.limits, checks.limits, saved.checks.limits)
        )
        if preferences.printer == start.printer:
            preferences.printer = saved.printer
        try:
            preferences.save(path)
        except OSError as error:
            print(
                f"layerscope: The settings could not be saved in {path}: {error.strerror}.", file=sys.stderr
            )

    if saved_at is not None:
        window.closing.connect(lambda: save(saved_at))
    if handover:
        resume.resume(window, handover)
    elif has_project:
        window.files.open(paths, overrides)
    else:
        edit = window.document.edit
        edit.start_from(edit.project.with_kit(start.kit))
        placement = overrides.of_models | {"fill_holes": bool(overrides.fill_holes)}
        edit.open(list(paths) or [None], placement=placement, plate=overrides.plate)
    return window


def _read_preferences(path: Path | None) -> tuple[Preferences, str | None]:
    if path is None:
        return Preferences(), None
    try:
        return Preferences.load(path), None
    except InputError as error:
        complaint = f"{str(error).rstrip('.')}. The defaults are used."
    with suppress(OSError):
        complaint += f" The file is kept as {path.replace(path.with_suffix('.unreadable.json')).name}."
    return Preferences(), complaint


def _restored(start: Mapping[str, Any], final: Mapping[str, Any], saved: Mapping[str, Any]) -> dict[str, Any]:
    """What was typed on the command line holds for that run only, so the saved values come back."""
    return {name: saved[name] for name in start if final[name] == start[name] != saved[name]}


def _take_picture(window: Window, path: Path) -> None:
    window.resize(*_PICTURE_SIZE)
    window.show()
    notices = window.document.notices
    while window.isVisible() and not window.settled and not notices.texts("error"):
        # Asking Qt to wait for an event would spin, since looking at `settled` wakes its loop.
        time.sleep(0.005)
        QApplication.processEvents()
    if errors := notices.texts("error"):
        raise InputError("\n".join(errors))
    if failure := window.views.model.failure or window.views.layer.failure:
        raise LayerscopeError(failure)
    if window.isVisible():
        window.files.save_picture(path)

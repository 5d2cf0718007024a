"""Runs the command, and runs it again with less of the GPU each time that it loses a device."""

import os
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from app.exit_status import FAILED, INTERRUPTED
from app.supervision.child import Child, write_error
from app.supervision.link import COMPLETE, Record

# With this variable set, the engine stays on the CPU, and gives its value as the reason.
_NO_GPU = "LAYERSCOPE_NO_GPU"
_REASON = "The GPU device was lost, so the work was started again on the CPU."
# A loss after so long is a new mishap, such as waking from sleep, and no sign of a loop.
_HEALTHY_SECONDS = 600
_KILLED_BY = 128


class Supervisor:
    def __init__(self, program: str, arguments: Sequence[str], *, most_losses: int) -> None:
        self._program, self._arguments, self._most_losses = program, arguments, most_losses
        self._child: Child | None = None
        self._stopped_by: int | None = None

    def run(self) -> int:
        """Returns the exit status."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._pass_on)
        record = Record()
        while True:
            start = time.monotonic()
            child = self._child = Child(self._program, self._arguments, record)
            if self._stopped_by:
                child.process.terminate()
            code = child.wait()
            for workspace in child.workspaces:
                clear_up(workspace)
            if not child.lost_device:
                write_error(child.panic)
            if child.status is not None:
                return child.status
            if not child.lost_device:
                return self._status_of(code, child)
            _wipe_progress_bar()
            if self._stopped_by:
                return INTERRUPTED
            if not record.losses or time.monotonic() - start < _HEALTHY_SECONDS:
                record.losses += 1
            if record.losses > self._most_losses:
                _complain("The GPU device was lost again. Update its driver, or restart the computer.")
                return FAILED
            os.environ[_NO_GPU] = _REASON

    def _pass_on(self, number: int, _: object) -> None:
        self._stopped_by = number
        # Windows has no signal for a single process, and its Ctrl-C has reached the child as well.
        if self._child and sys.platform != "win32":
            self._child.process.send_signal(number)

    def _status_of(self, code: int, child: Child) -> int:
        """A negative code is a signal, and Windows gives a crash a code of 32 bits."""
        if 0 <= code < 256:
            return code
        if self._stopped_by == signal.SIGINT:
            return INTERRUPTED
        if self._stopped_by:
            # Whoever sent it expects to see this process die of it.
            signal.signal(self._stopped_by, signal.SIG_DFL)
            signal.raise_signal(self._stopped_by)
        _wipe_progress_bar()
        cause = signal.strsignal(-code) if code < 0 else f"code {code:#x}"
        from app.error_report import leave_report  # Every start would wait for it.

        ending, last_words = f"Layerscope ended unexpectedly ({cause}).", child.panic + child.stacks
        _complain(f"{ending} " + leave_report(f"{ending}\n{last_words.decode(errors='replace')}"))
        return _KILLED_BY - code if code < 0 else FAILED


def _wipe_progress_bar() -> None:
    with suppress(OSError):  # Unless standard error is a terminal.
        write_error(b"\r" + b" " * (os.get_terminal_size(2).columns - 1) + b"\r")


def _complain(message: str) -> None:
    write_error(f"layerscope: error: {message}\n".encode())


def clear_up(workspace: str) -> None:
    """Removes a dead child's staging folder. A move that has begun is finished, as old files are gone."""
    import shutil  # Every start would wait for these.
    from pathlib import Path

    with suppress(OSError):
        for file in sorted(Path(workspace, COMPLETE).glob("*")):
            file.replace(Path(workspace).parent / file.name)
        shutil.rmtree(workspace)

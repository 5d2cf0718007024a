"""One run of the command, as the supervisor sees it."""

import os
import pickle
import re
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from app.supervision.link import Record, offered

_PANIC = re.compile(rb"thread .* panicked at ")
# Any other panic is a bug, which the CPU should not hide.
_DEVICE_TROUBLE = re.compile(rb"device ?(is |was )?lost|not enough memory|out ?of ?memory", re.IGNORECASE)
# A program that the child has started may hold the pipe open.
_SECONDS_FOR_LAST_WORDS = 2


class Child:
    def __init__(self, program: str, arguments: Sequence[str], record: Record) -> None:
        """`program` is Python, in which `pipes` names the arguments of `link.attach`."""
        self._record = record
        self.status: int | None = None
        """The exit status that it reported when its work was done. A crash after that does not count."""
        self.workspaces: set[str] = set()
        """The staging folders that it has not removed."""
        self.panic = b""
        self.stacks = b""
        """Where its threads were, if it crashed."""
        self._reported_loss = False
        (lifeline, self._lifeline), (self._notes, notes), (self._errors, errors) = (
            os.pipe() for _ in range(3)
        )
        pipes = [lifeline, notes, errors]
        # The same path, since a user's own app.py may lie in the working folder.
        setting = f"import sys; sys.path[:] = {sys.path!a}; pipes = {list(map(offered, pipes))}"
        command = [sys.executable, "-c", f"{setting}; {program}", *arguments]
        # A model may be named by its descriptor, as in /dev/fd/3.
        self.process = subprocess.Popen(command, close_fds=False)
        for end in pipes:
            os.close(end)

    @property
    def lost_device(self) -> bool:
        return self._reported_loss or bool(_DEVICE_TROUBLE.search(self.panic))

    def wait(self) -> int:
        """Returns the process's exit code, which may differ from `status`."""
        relay = threading.Thread(target=self._relay_errors, daemon=True)
        relay.start()
        with suppress(OSError), os.fdopen(self._lifeline, "wb", closefd=False) as stream:
            pickle.dump(self._record, stream)
        self._read_notes()
        code = self.process.wait()
        relay.join(_SECONDS_FOR_LAST_WORDS)
        os.close(self._lifeline)
        return code

    def _read_notes(self) -> None:
        """Reads until the child ends, which may be in the middle of a note."""
        with os.fdopen(self._notes, "rb") as notes, suppress(EOFError, pickle.UnpicklingError):
            while True:
                match pickle.load(notes):
                    case "said", message:
                        self._record.said.append(message)
                    case "handover", state:
                        self._record.handover = state
                    case "staging", folder:
                        self.workspaces.add(folder)
                    case "staged", folder:
                        self.workspaces.discard(folder)
                    case "lost", _:
                        self._reported_loss = True
                    case "finished", status:
                        self.status = status

    def _relay_errors(self) -> None:
        """Passes on native errors, but holds back a panic, the stacks of a crash, and empty lines."""
        with os.fdopen(self._errors, "rb") as lines:
            for line in lines:
                if self.stacks or line.startswith(b"Fatal Python error"):
                    self.stacks += line
                elif self.panic or _PANIC.search(line):
                    self.panic += line
                elif line.strip():
                    write_error(line)


def write_error(text: bytes) -> None:
    with suppress(OSError):
        os.write(2, text)

"""The child's side. In a process that has no supervisor, it does nothing."""

import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from io import BufferedWriter

from app.exit_status import FAILED
from app.supervision.pipes import make_standard_error, taken

_SECONDS_TO_CLEAR_UP = 10


class Record:
    """What outlives a child. The supervisor keeps it, and gives it to the next."""

    def __init__(self) -> None:
        self.losses = 0
        self.said: list[str] = []
        self.handover: bytes | None = None
        """The window's last state."""


earlier = Record()
_notes: BufferedWriter | None = None
_telling = threading.Lock()


def attach(lifeline: int, notes: int, native_errors: int) -> None:
    """Takes the pipes that the supervisor has offered."""
    global _notes
    lifeline = taken(lifeline)
    _notes = os.fdopen(taken(notes), "wb")
    # Python keeps the real standard error, which may be a terminal. A panic goes to the supervisor.
    sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")
    make_standard_error(taken(native_errors))
    try:
        with os.fdopen(lifeline, "rb", closefd=False) as stream:
            vars(earlier).update(vars(pickle.load(stream)))
    except EOFError:
        sys.exit(FAILED)  # The supervisor is gone already.
    threading.Thread(target=_end_with_supervisor, args=[lifeline], name="lifeline", daemon=True).start()


def is_attached() -> bool:
    return _notes is not None


def tell(kind: str, value: object = None) -> None:
    """When this returns, the note no longer depends on this process. `Child` knows the kinds."""
    if _notes is not None:
        with _telling, suppress(OSError):
            _notes.write(pickle.dumps((kind, value)))
            _notes.flush()


def end_for_lost_device() -> None:
    """For a device that is lost for good, though wgpu has not aborted."""
    if is_attached():
        tell("lost")
        os._exit(FAILED)


def _end_with_supervisor(lifeline: int) -> None:
    # Nothing more is ever written, so this returns when the other end closes.
    os.read(lifeline, 1)
    signal.raise_signal(signal.SIGTERM)
    time.sleep(_SECONDS_TO_CLEAR_UP)
    os._exit(FAILED)

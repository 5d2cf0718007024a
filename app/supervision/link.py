"""The pipes between a child and its supervisor. In a process that has no supervisor, notes go nowhere."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from io import BufferedWriter

from app.exit_status import FAILED

if sys.platform == "win32":
    import msvcrt

_SECONDS_TO_CLEAR_UP = 10
COMPLETE = "complete"
"""In a staging folder: the subfolder whose files are all written, and are being moved into place."""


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
    lifeline = _taken(lifeline)
    _notes = os.fdopen(_taken(notes), "wb")
    # Python keeps the real standard error, which may be a terminal. A panic goes to the supervisor.
    sys.stderr = os.fdopen(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace")
    _make_standard_error(_taken(native_errors))
    # On Windows it would also report the exceptions that a library handles.
    if sys.platform != "win32":
        faulthandler.enable(2)
    try:
        with os.fdopen(lifeline, "rb", closefd=False) as stream:
            vars(earlier).update(vars(pickle.load(stream)))
    except EOFError:
        sys.exit(FAILED)  # The supervisor is gone already.
    threading.Thread(target=_end_with_supervisor, args=[lifeline], name="lifeline", daemon=True).start()


def is_attached() -> bool:
    return _notes is not None


def tell(kind: str, value: object = None) -> None:
    """Sends the supervisor a note, which survives if this process then dies. `Child` lists the kinds."""
    if _notes is not None:
        with _telling, suppress(OSError):
            _notes.write(pickle.dumps((kind, value)))
            _notes.flush()


def end_for_lost_device() -> None:
    """Exits so as to be run again, when a device is lost for good but wgpu has not aborted."""
    if is_attached():
        tell("lost")
        os._exit(FAILED)


def _end_with_supervisor(lifeline: int) -> None:
    # Nothing more is ever written, so this returns when the other end closes.
    os.read(lifeline, 1)
    signal.raise_signal(signal.SIGTERM)
    time.sleep(_SECONDS_TO_CLEAR_UP)
    os._exit(FAILED)


def offered(descriptor: int) -> int:
    """The number by which the next child can take a pipe: a handle on Windows, elsewhere a descriptor."""
    os.set_inheritable(descriptor, True)
    if sys.platform == "win32":
        return msvcrt.get_osfhandle(descriptor)
    return descriptor


def _taken(number: int) -> int:
    """The descriptor of an offered pipe. This process's own children do not inherit it."""
    if sys.platform == "win32":
        number = msvcrt.open_osfhandle(number, 0)
    os.set_inheritable(number, False)
    return number


def _make_standard_error(descriptor: int) -> None:
    """Redirects standard error, for native code too."""
    os.dup2(descriptor, 2)
    os.close(descriptor)
    if sys.platform == "win32":
        import ctypes
        from subprocess import STD_ERROR_HANDLE

        # Rust asks Windows and not the C library, and dup2 tells Windows only in a console program.
        ctypes.windll.kernel32.SetStdHandle(STD_ERROR_HANDLE, ctypes.c_void_p(msvcrt.get_osfhandle(2)))

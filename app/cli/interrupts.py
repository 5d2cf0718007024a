"""Ctrl-C. A KeyboardInterrupt could land inside a call to the GPU driver, so none is ever raised."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from app.exit_status import INTERRUPTED


def ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def say_interrupted() -> None:
    """Further interrupts are ignored until `exit_on_interrupt` ends, so that the message comes once."""
    ignore_interrupts()
    print("layerscope: Interrupted.", file=sys.stderr)


def exit_on_interrupt() -> AbstractContextManager[None]:
    """Ctrl-C exits at once, which suits work that leaves nothing behind."""

    def exit_now() -> None:
        ignore_interrupts()
        # The interrupted code may hold the lock of sys.stderr.
        with suppress(OSError):
            errors = sys.stderr.fileno()
            os.write(errors, b"\n" * os.isatty(errors) + b"layerscope: Interrupted.\n")
        os._exit(INTERRUPTED)

    return _handling(signal.SIGINT, exit_now)


@contextmanager
def cancel_on_interrupt(cancel: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C and SIGTERM only cancel, so that the work can clear up after itself."""
    with _handling(signal.SIGINT, cancel), _handling(signal.SIGTERM, cancel):
        yield


@contextmanager
def _handling(number: signal.Signals, action: Callable[[], None]) -> Iterator[None]:
    before = signal.signal(number, lambda *_: action())
    try:
        yield
    finally:
        signal.signal(number, before)

"""The `layerscope` command. Whatever is slow to import is imported only by the command that needs it."""

import io
import os
import sys
import threading
from collections.abc import Sequence

from app.cli.interrupts import exit_on_interrupt
from app.cli.streams import supply_missing_streams
from app.exit_status import BAD_INPUT, FAILED, INTERRUPTED


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status. Without `arguments` it reads `sys.argv`, and may exit the process itself."""
    _prepare_process()
    with exit_on_interrupt():
        from app.cli.terminal import say
        from gpu_pipeline import CancelledError, InputError, LayerscopeError

        try:
            status = _run(list(sys.argv[1:] if arguments is None else arguments))
            print(end="", flush=True)
        except CancelledError:
            say("Interrupted.")
            return INTERRUPTED
        except (LayerscopeError, MemoryError, OSError) as error:
            if isinstance(error, OSError):
                _drop_unwritten_output()
            # A closed pipe only means that its reader, such as head, has seen enough.
            if not isinstance(error, BrokenPipeError):
                say(f"error: {'There is not enough memory.' if isinstance(error, MemoryError) else error}")
            status = BAD_INPUT if isinstance(error, InputError) else FAILED
            if arguments is None and threading.active_count() > 1:
                os._exit(status)  # The device may still be starting, and Python would wait for it.
        return status


def _run(arguments: list[str]) -> int:
    match arguments:
        case ["slice", *rest]:
            from app.cli import slicing

            return slicing.run(rest)
        case ["repair", *rest]:
            from app.cli import repair

            return repair.run(rest)
        case ["devices", *rest]:
            from app.cli import devices

            return devices.run(rest)
        case ["printers", *rest]:
            from app.cli import printers

            return printers.run(rest)
        case _:
            from app.cli import window

            return window.run(arguments)


def _prepare_process() -> None:
    supply_missing_streams()
    if sys.platform == "linux":
        # Mesa looks for a Wayland display even on a server, and prints errors if it has nowhere to look.
        os.environ["XDG_RUNTIME_DIR"] = os.environ.get("XDG_RUNTIME_DIR") or os.devnull
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def _drop_unwritten_output() -> None:
    """Otherwise Python would try to flush it again at exit, and print a traceback."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

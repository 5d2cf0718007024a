"""The `layerscope` command. Whatever is slow to import is imported only by the command that needs it."""

import io
import os
import sys
import threading
from collections.abc import Sequence
from pkgutil import resolve_name

from app.cli.commands import COMMANDS, may_lose_a_device, supervise, supply_missing_streams
from app.cli.interrupts import exit_on_interrupt, ignore_interrupts, say_interrupted
from app.exit_status import BAD_INPUT, FAILED, INTERRUPTED
from app.supervision import link


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status.

    Without `arguments` it reads `sys.argv`, may exit the process itself, and outlives a lost device.
    """
    _prepare_process()
    if arguments is not None:
        return _status_of(list(arguments), may_exit=False)
    if may_lose_a_device(sys.argv[1:]):
        return supervise(sys.argv[1:])
    return _status_of(sys.argv[1:], may_exit=True)


def main_of_child(pipes: Sequence[int]) -> int:
    # Ctrl-C comes twice, from the terminal and from the supervisor, and the second must not disturb the exit.
    ignore_interrupts()
    with exit_on_interrupt():
        _prepare_process()
        link.attach(*pipes)
        status = _status_of(sys.argv[1:], may_exit=True)
        link.tell("finished", status)
    return status


def _status_of(arguments: list[str], *, may_exit: bool) -> int:
    with exit_on_interrupt():
        from app.cli.terminal import say
        from gpu_pipeline import CancelledError, InputError, LayerscopeError

        try:
            status = _run(arguments)
            print(end="", flush=True)
        except CancelledError:
            say_interrupted()
            return INTERRUPTED
        except (LayerscopeError, MemoryError, OSError) as error:
            if isinstance(error, OSError):
                _drop_unwritten_output()
            # A closed pipe only means that its reader, such as head, has seen enough.
            if not isinstance(error, BrokenPipeError):
                say(f"error: {'There is not enough memory.' if isinstance(error, MemoryError) else error}")
            status = BAD_INPUT if isinstance(error, InputError) else FAILED
            if may_exit and threading.active_count() > 1:
                os._exit(status)  # The device may still be starting, and Python would wait for it.
        return status


def _run(arguments: list[str]) -> int:
    if arguments and arguments[0] in COMMANDS:
        command, arguments = COMMANDS[arguments[0]], arguments[1:]
    else:
        command = "app.cli.window:run"
    status: int = resolve_name(command)(arguments)
    return status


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

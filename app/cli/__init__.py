"""The `layerscope` command. Whatever is slow to import is imported only by the command that needs it."""

import io
import os
import sys
import threading
from collections.abc import Sequence
from itertools import pairwise, takewhile
from pkgutil import resolve_name

from app.cli.interrupts import exit_on_interrupt, ignore_interrupts, say_interrupted
from app.exit_status import BAD_INPUT, FAILED, INTERRUPTED
from app.supervision import link

COMMANDS = {
    "slice": "app.cli.slicing:run",
    "compare": "app.cli.comparing:run",
    "repair": "app.cli.repair:run",
    "devices": "app.cli.listing:devices",
    "printers": "app.cli.listing:printers",
}
"""The commands that open no window, each with the function that takes its arguments."""
_WINDOW = "app.cli.window:run"
_PROGRAM = "from app.cli import main_of_child; sys.exit(main_of_child(pipes))"
# The first lost device moves slicing to the CPU. Two more move the views to software, and then off.
_MOST_LOSSES, _MOST_LOSSES_OF_A_WINDOW = 1, 3


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status.

    Without `arguments` it reads `sys.argv`, may exit the process itself, and outlives a lost device.
    """
    _prepare_process()
    if arguments is not None:
        return _status_of(list(arguments), may_exit=False)
    if may_lose_a_device(sys.argv[1:]):
        return _supervise(sys.argv[1:])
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
            command = COMMANDS.get(arguments[0]) if arguments else None
            status: int = resolve_name(command or _WINDOW)(arguments[1:] if command else arguments)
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
        except Exception as error:
            if not may_exit:
                raise
            from app.error_report import leave_report, traceback_of

            say(f"error: Unexpected {type(error).__name__}: {error}\n{leave_report(traceback_of(error))}")
            status = FAILED
        return status


def _prepare_process() -> None:
    _supply_missing_streams()
    if sys.platform == "linux":
        # Mesa looks for a Wayland display even on a server, and prints errors if it has nowhere to look.
        os.environ["XDG_RUNTIME_DIR"] = os.environ.get("XDG_RUNTIME_DIR") or os.devnull
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def _drop_unwritten_output() -> None:
    """Python would otherwise flush the unwritten output again at exit, and print a traceback."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def may_lose_a_device(arguments: Sequence[str]) -> bool:
    """Guesses from the raw arguments, since the parser imports the engine. A wrong yes costs only time."""
    words = list(takewhile("--".__ne__, arguments))
    if words[:1] in (["printers"], ["repair"]) or {"-h", "--help", "--version"} & {*words}:
        return False
    pieces = [piece for word in words for piece in (word.split("=", 1) if word[:2] == "--" else [word])]
    engines = [value for flag, value in pairwise(pieces) if flag == "--engine"]
    return words[:1] not in (["slice"], ["compare"]) or engines[-1:] != ["cpu"]


def _supervise(arguments: Sequence[str]) -> int:
    from app.supervision.supervisor import Supervisor

    is_window = COMMANDS.keys().isdisjoint(arguments[:1])
    most_losses = _MOST_LOSSES_OF_A_WINDOW if is_window else _MOST_LOSSES
    return Supervisor(_PROGRAM, arguments, most_losses=most_losses).run()


def _supply_missing_streams() -> None:
    """Opens the null device for each standard stream that the process was started without."""
    # A file that is opened later would otherwise get a free number below 3, and with it a driver's messages.
    while (number := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(number, True)
    # Without a console, Windows keeps those numbers taken, though nothing is behind them.
    for standard in range(3):
        try:
            os.fstat(standard)
        except OSError:
            os.dup2(number, standard)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.dup(number), "w", encoding="utf-8", errors="replace"))
    os.close(number)

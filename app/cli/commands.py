"""The commands, which of them get a supervisor, and the standard streams that they need."""

import os
import sys
from collections.abc import Sequence
from itertools import pairwise, takewhile

COMMANDS = {
    "slice": "app.cli.slicing:run",
    "repair": "app.cli.repair:run",
    "devices": "app.cli.listing:devices",
    "printers": "app.cli.listing:printers",
}
"""Those that open no window. Each names the function that takes its arguments."""


_PROGRAM = "from app.cli import main_of_child; sys.exit(main_of_child(pipes))"
# After one loss nothing slices on a device. The window's views then give up theirs in two more steps.
_MOST_LOSSES, _MOST_LOSSES_OF_A_WINDOW = 1, 3


def may_lose_a_device(arguments: Sequence[str]) -> bool:
    """A quick look, since the real parser needs the engine. A needless yes costs only time."""
    words = list(takewhile("--".__ne__, arguments))
    if words[:1] in (["printers"], ["repair"]) or {"-h", "--help", "--version"} & {*words}:
        return False
    pieces = [piece for word in words for piece in (word.split("=", 1) if word[:2] == "--" else [word])]
    engines = [value for flag, value in pairwise(pieces) if flag == "--engine"]
    return words[:1] != ["slice"] or engines[-1:] != ["cpu"]


def supervise(arguments: Sequence[str]) -> int:
    from app.supervision.supervisor import Supervisor

    is_window = COMMANDS.keys().isdisjoint(arguments[:1])
    most_losses = _MOST_LOSSES_OF_A_WINDOW if is_window else _MOST_LOSSES
    return Supervisor(_PROGRAM, arguments, most_losses=most_losses).run()


def supply_missing_streams() -> None:
    """What is written to them is dropped."""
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

"""Which commands get a supervisor."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from app.cli.commands import COMMANDS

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

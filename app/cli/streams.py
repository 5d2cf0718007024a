"""Standard streams for a process that was started without them, as by pythonw or with `2>&-`."""

import os
import sys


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

"""How the document tells its views that something changed."""

from collections.abc import Callable
from enum import Flag, auto


class Change(Flag):
    PROJECT = auto()
    """The models, their placement, or the settings."""
    RESULT = auto()
    FRAME = auto()
    """A result during a drag, for the views only. Panels hear of a few of these, as `RESULT`."""
    FINDINGS = auto()
    """The value of a step after the slice, or the comparison with the CPU."""
    PROBLEMS = auto()
    """Which problems are listed, or their order."""
    KIT = auto()
    """The kit or its sheets have come or gone."""
    LAYER = auto()
    DISPLAY = auto()
    """What is drawn, picked or measured."""
    ACTIVITY = auto()
    """Work began or ended, which may also have left the result stale."""
    NOTICES = auto()
    RUNS = auto()
    """The timings of the recent slices."""


class Events:
    def __init__(self) -> None:
        self._listeners: list[tuple[int, Callable[[], object]]] = []

    def listen(self, changes: Change, listener: Callable[[], object]) -> None:
        self._listeners.append((changes.value, listener))

    def emit(self, change: Change) -> None:
        # As numbers, since flags take a microsecond each to combine.
        bits = change.value
        for changes, listener in self._listeners:
            if changes & bits:
                listener()

    def disconnect_all(self) -> None:
        self._listeners = []

"""Undo and redo."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator

from app.plate.project import SavedProject

MOST_STEPS = 100


class History:
    def __init__(self, project: SavedProject) -> None:
        self.current = project
        self._past: deque[tuple[str, SavedProject]] = deque(maxlen=MOST_STEPS)
        self._future: deque[tuple[str, SavedProject]] = deque()
        self._gesture: Hashable = None

    @property
    def undo_label(self) -> str | None:
        return self._past[-1][0] if self._past else None

    @property
    def redo_label(self) -> str | None:
        return self._future[-1][0] if self._future else None

    def record(self, label: str, project: SavedProject, gesture: Hashable = None) -> None:
        """Changes in a row with the same `gesture`, as from dragging one control, undo as one."""
        is_first_opening = not (self._past or self.current.parts) and bool(project.parts)
        if not is_first_opening and (gesture is None or gesture != self._gesture):
            self._past.append((label, self.current))
        self.current, self._gesture = project, gesture
        self._future.clear()

    def start_from(self, project: SavedProject) -> None:
        self.current, self._gesture = project, None
        self._past.clear()
        self._future.clear()

    def end_gesture(self) -> None:
        self._gesture = None

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def forget_oldest(self) -> bool:
        """Drops the oldest step of undo, but never the only one. Returns whether it did."""
        if len(self._past) < 2:
            return False
        self._past.popleft()
        return True

    def rewrite(self, change: Callable[[SavedProject], SavedProject]) -> None:
        """Applies `change` to every step and then to the present project, without adding a step."""
        self._past = deque(((label, change(project)) for label, project in self._past), MOST_STEPS)
        self._future = deque((label, change(project)) for label, project in self._future)
        self.current = change(self.current)

    def projects(self) -> Iterator[SavedProject]:
        yield self.current
        yield from (project for _, project in (*self._past, *self._future))

    def _step(self, source: deque[tuple[str, SavedProject]], target: deque[tuple[str, SavedProject]]) -> None:
        if source:
            label, project = source.pop()
            target.append((label, self.current))
            self.current, self._gesture = project, None

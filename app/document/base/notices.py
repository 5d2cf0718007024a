"""Messages that stay in the window until they are dismissed or no longer true."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from app.document.base.events import Change, Events
from app.plate.project import SavedProject

Until = Literal["edit", "opening", "withdrawn"]
Offer = tuple[str, Callable[[], None]]
"""The label of a button, and what it does."""


@dataclass(frozen=True)
class Notice:
    level: Literal["error", "warning", "info", "success"]
    text: str
    offer: Offer | None = None
    until: Until = "withdrawn"
    """What ends it: any change to the project, undo included; other models in place of all that are
    open; or only its sender. A notice about an edit is therefore shown after that edit is made."""
    is_aside: bool = False
    """It comes unasked and can wait, so it hides no other notice."""


class Notices:
    """A notice replaces the one with the same key."""

    def __init__(
        self, events: Events, project: Callable[[], SavedProject], is_reading: Callable[[], bool]
    ) -> None:
        self._events, self._project, self._is_reading = events, project, is_reading
        self._by_key: dict[Hashable, Notice] = {}
        self._shown_for: dict[Hashable, SavedProject | frozenset[int]] = {}
        """By key: the project, or its openings, when a notice that ends by itself was shown."""
        events.listen(Change.PROJECT | Change.ACTIVITY, self._end_outdated)

    def __iter__(self) -> Iterator[tuple[Hashable, Notice]]:
        return iter(list(self._by_key.items()))

    def __contains__(self, key: Hashable) -> bool:
        return key in self._by_key

    def texts(self, level: str) -> list[str]:
        return [notice.text for notice in self._by_key.values() if notice.level == level]

    def show(self, key: Hashable, notice: Notice) -> None:
        self._shown_for.pop(key, None)
        self._begin(key, notice)
        if self._by_key.get(key) != notice:
            self._by_key[key] = notice
            self._events.emit(Change.NOTICES)

    def warn(
        self, key: Hashable, sentences: Sequence[str], until: Until = "withdrawn", offer: Offer | None = None
    ) -> None:
        """Shows the sentences as one warning, or dismisses the notice if there are none."""
        if sentences:
            self.show(key, Notice("warning", " ".join(sentences), offer, until))
        else:
            self.dismiss(key)

    def error(self, key: Hashable, text: str, until: Until = "withdrawn") -> None:
        self.show(key, Notice("error", text, until=until))

    def dismiss(self, key: Hashable) -> None:
        self._shown_for.pop(key, None)
        if self._by_key.pop(key, None):
            self._events.emit(Change.NOTICES)

    def _begin(self, key: Hashable, notice: Notice) -> None:
        """Notes the state whose change ends the notice.

        That waits while files are read, since the user asked for those before the notice could be seen.
        """
        if notice.until != "withdrawn" and not self._is_reading():
            project = self._project()
            self._shown_for[key] = project if notice.until == "edit" else _openings_in(project)

    def _end_outdated(self) -> None:
        for key, notice in self:
            match self._shown_for.get(key):
                case None:
                    self._begin(key, notice)
                case SavedProject() as then if then != self._project():
                    self.dismiss(key)
                case frozenset() as then if _are_replaced(then, _openings_in(self._project())):
                    self.dismiss(key)


def _openings_in(project: SavedProject) -> frozenset[int]:
    return frozenset(part.opening for part in project.parts)


def _are_replaced(then: frozenset[int], now: frozenset[int]) -> bool:
    """Whether these openings are of another piece of work."""
    return then != now and then.isdisjoint(now)

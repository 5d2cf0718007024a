"""Messages that stay in the window until they are dismissed or no longer true."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from app.document.base.events import Change, Events


@dataclass(frozen=True)
class Notice:
    level: Literal["error", "warning", "info", "success"]
    text: str
    offer: tuple[str, Callable[[], None]] | None = None
    """The label of a button, and what it does."""


class Notices:
    """A notice replaces the one with the same key."""

    def __init__(self, events: Events) -> None:
        self._events = events
        self._by_key: dict[Hashable, Notice] = {}

    def __iter__(self) -> Iterator[tuple[Hashable, Notice]]:
        return iter(list(self._by_key.items()))

    def __contains__(self, key: Hashable) -> bool:
        return key in self._by_key

    def texts(self, level: str) -> list[str]:
        return [notice.text for notice in self._by_key.values() if notice.level == level]

    def show(self, key: Hashable, notice: Notice) -> None:
        if self._by_key.get(key) != notice:
            self._by_key[key] = notice
            self._events.emit(Change.NOTICES)

    def warn(self, key: Hashable, sentences: Sequence[str]) -> None:
        """Shows the sentences as one warning, or dismisses the notice if there are none."""
        if sentences:
            self.show(key, Notice("warning", " ".join(sentences)))
        else:
            self.dismiss(key)

    def error(self, key: Hashable, text: str) -> None:
        self.show(key, Notice("error", text))

    def dismiss(self, key: Hashable) -> None:
        if self._by_key.pop(key, None):
            self._events.emit(Change.NOTICES)

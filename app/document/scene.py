"""Decides when the cameras start over."""

from app.plate.project import Project

Outline = frozenset[object]
"""What of a project decides how large its models look."""


class Framing:
    def __init__(self) -> None:
        self.outline: Outline = frozenset()
        """The one that the cameras were last fitted to."""
        self._by_hand: set[Outline] = set()
        self._arrangements = 0

    def note_arranged(self) -> None:
        self._arrangements += 1

    def note_dragged(self, project: Project) -> None:
        """The view must keep still under the hand, and when that is undone."""
        self._by_hand.add(self._outline_of(project))

    def follow(self, project: Project) -> bool:
        """Whether every model was replaced, scaled or turned, so that no height or measure still holds."""
        outline = self._outline_of(project)
        if outline == self.outline or outline in self._by_hand:
            return False
        is_new = all(map(outline.isdisjoint, (self.outline, *self._by_hand)))
        self.outline, self._by_hand = outline, set()
        return is_new

    def _outline_of(self, project: Project) -> Outline:
        layout = (project.settings.axis, self._arrangements)
        return frozenset(
            (part.key, part.factor, part.rotation, part.stretch, layout) for part in project.listed
        )

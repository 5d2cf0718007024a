"""Says which models hover, and offers to drop them."""

from functools import partial

from app.document.base.notices import Notice, Notices
from app.document.model.hovering import Hovering
from app.document.model.project import Project
from app.document.results.slicing import Result
from app.document.tools.hand import Hand
from app.wording import counted


class HoverNotice:
    def __init__(self, hand: Hand, notices: Notices) -> None:
        self._hand, self._notices = hand, notices
        self._told: tuple[Hovering, ...] = ()

    def update(self, result: Result | None, project: Project) -> None:
        """A notice that was closed stays closed until the models move."""
        sliced = result and (tuple(one.part for one in result.request.plate), result.request.settings.axis)
        hovering = result.hovering if result and sliced == (project.shown, project.settings.axis) else ()
        if hovering == self._told:
            return
        self._told = hovering
        if not hovering:
            self._notices.dismiss("hovering")
            return
        first, count = hovering[0], sum(len(one.keys) for one in hovering)
        text = f"{self._hand.placed(first.keys[0]).part.name} hovers {first.gap:.4g} mm above the bed"
        text += (
            f", and so {'does' if count == 2 else 'do'} {counted(count - 1, 'other')}." if count > 1 else "."
        )
        offer = "Drop them" if count > 1 else "Drop it", partial(self._drop, hovering)
        self._notices.show("hovering", Notice("warning", text, offer))

    def _drop(self, hovering: tuple[Hovering, ...]) -> None:
        self._hand.lower({key: one.gap for one in hovering for key in one.keys})

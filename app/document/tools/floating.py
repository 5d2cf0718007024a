"""Says which models float above the bed, and offers to drop them."""

from functools import partial

from app.document.base.notices import Notice, Notices
from app.document.results.slicing import Result
from app.document.tools.transform import Hand
from app.plate.floating import Floating
from app.plate.project import Project
from app.wording import counted


class FloatingNotice:
    def __init__(self, hand: Hand, notices: Notices) -> None:
        self._hand, self._notices = hand, notices
        self._told: tuple[Floating, ...] = ()

    def update(self, result: Result | None, project: Project) -> None:
        """A notice that was closed stays closed until the models move."""
        sliced = result and (tuple(one.part for one in result.request.plate), result.request.settings.axis)
        floating = result.floating if result and sliced == (project.shown, project.settings.axis) else ()
        if floating == self._told:
            return
        self._told = floating
        if not floating:
            self._notices.dismiss("floating")
            return
        first, count = floating[0], sum(len(one.keys) for one in floating)
        text = f"{self._hand.placed(first.keys[0]).part.name} hovers {first.gap:.4g} mm above the bed"
        text += (
            f", and so {'does' if count == 2 else 'do'} {counted(count - 1, 'other')}." if count > 1 else "."
        )
        offer = "Drop them" if count > 1 else "Drop it", partial(self._drop, floating)
        self._notices.show("floating", Notice("warning", text, offer))

    def _drop(self, floating: tuple[Floating, ...]) -> None:
        self._hand.lower({key: one.gap for one in floating for key in one.keys})

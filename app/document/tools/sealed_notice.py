"""Says that a hollowed part is sealed, and offers to drain it."""

from app.document.base.notices import Notice, Notices
from app.document.edits.editing import Editor
from app.document.results.slicing import Result
from app.document.tools.draining import Draining

_SEALED = "The hollow part has no hole yet, so it would keep its liquid resin."


class SealedNotice:
    """For those who have not ticked the check for traps, which lists the cavity as a problem."""

    def __init__(self, edit: Editor, draining: Draining, notices: Notices) -> None:
        self._edit, self._draining, self._notices = edit, draining, notices
        self._told = False

    def update(self, result: Result | None) -> None:
        """A notice that was closed stays closed for as long as it is true."""
        project = self._edit.project
        is_attended_to = project.settings.drain or "traps" in project.checks.kinds
        is_sealed = bool(project.settings.hollow and result and _is_sealed(result)) and not is_attended_to
        if is_sealed and not self._told:
            self._notices.show("sealed", Notice("warning", _SEALED, ("Drain it", self._drain)))
        elif not is_sealed:
            self._notices.dismiss("sealed")
        self._told = is_sealed

    def _drain(self) -> None:
        self._edit.change_settings(drain=self._draining.diameter)


def _is_sealed(result: Result) -> bool:
    # A cure may have filled the cavity again.
    return bool(result.stack.hollowed_volume) and not (result.stack.drilled or result.request.settings.cures)

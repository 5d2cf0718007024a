"""Choosing, saving, renaming and deleting the resins of the project's printer."""

from collections.abc import Callable
from functools import partial

from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.document.edits.editing import Editor
from app.plate.printer import Printer
from app.plate.resin import Resin
from app.projects import resins
from gpu_pipeline import LayerscopeError

_NOTICE = "resin"


class Resins:
    """A project holds values and no name, so its resin is whichever saved one has those values."""

    def __init__(self, edit: Editor, events: Events, notices: Notices) -> None:
        self._edit, self._events, self._notices = edit, events, notices
        self._listed_for: str | None = None
        self.saved: list[Resin] = []
        self.default: Resin | None = None
        """The printer's own values. None without a printer."""
        self.complaints: list[str] = []
        """About the files that cannot be read."""
        self.last: Resin | None = None
        """The saved one that the project has, or had before it was changed."""
        events.listen(Change.PROJECT, self._follow)
        self._follow()

    @property
    def current(self) -> Resin | None:
        """The saved resin or the default one, if the project has just its values."""
        own = self._edit.project.resin
        known = (one for one in (self.last, self.default, *self.saved) if one)
        return next((one for one in known if own and one.values == own.values), None)

    def named(self, name: str) -> Resin | None:
        return next((one for one in self.saved if resins.is_same_name(one.name, name)), None)

    def read_again(self) -> None:
        """Reads the resins' files anew, since the user may have edited them."""
        before = self.saved, self.complaints
        self._read()
        if (self.saved, self.complaints) != before:
            self._events.emit(Change.DISPLAY)

    def choose(self, resin: Resin) -> None:
        self.last = resin if resin in self.saved else None
        self._edit.change("Change resin", None, lambda project: project.with_resin(resin))
        self._events.emit(Change.DISPLAY)

    def save(self, name: str) -> None:
        project = self._edit.project
        self._change(f"Saved the resin {name}.", name, lambda _: resins.save_resin(name, project))

    def rename(self, resin: Resin, name: str) -> None:
        self._change(f"Renamed {resin.name} to {name}.", name, partial(resins.rename_resin, resin.name, name))

    def delete(self, resin: Resin) -> None:
        self._change(f"Deleted the resin {resin.name}.", "", partial(resins.delete_resin, resin.name))

    def _change(self, text: str, name: str, change: Callable[[Printer], object]) -> None:
        """The files are no part of the project, so it is a notice that offers to undo this."""
        if (printer := self._edit.project.printer) is None:
            return
        self._read()
        before = self.saved
        if self._attempt(partial(change, printer), name):
            lost = [one for one in before if one not in self.saved]
            gained = [one for one in self.saved if one not in before]

            def undo() -> None:
                self._attempt(partial(_put_back, printer, lost, gained), "")

            self._notices.show(_NOTICE, Notice("success", text, ("Undo", undo), "edit"))

    def _attempt(self, change: Callable[[], object], name: str) -> bool:
        """`name` is that of the resin that the user is left with."""
        self._notices.dismiss(_NOTICE)
        try:
            change()
        except LayerscopeError as error:
            self._notices.error(_NOTICE, str(error), "edit")
            return False
        self._read()
        self.last = self.named(name) or self.last
        self._events.emit(Change.DISPLAY)
        return True

    def _follow(self) -> None:
        printer = self._edit.project.printer
        if (printer and printer.name) != self._listed_for:
            self.last = None
            self._read()
        self._note_current()

    def _read(self) -> None:
        printer = self._edit.project.printer
        self._listed_for = printer.name if printer else None
        self.saved, self.complaints = resins.saved_resins(printer) if printer else ([], [])
        self.default = resins.default_resin(printer) if printer else None
        self.last = self.last and self.named(self.last.name)
        self._note_current()

    def _note_current(self) -> None:
        if current := self.current:
            self.last = None if current is self.default else current


def _put_back(printer: Printer, lost: list[Resin], gained: list[Resin]) -> None:
    for resin in lost:
        resins.write_resin(resin, printer)
    for resin in gained:
        if not any(resins.is_same_name(resin.name, one.name) for one in lost):
            resins.delete_resin(resin.name, printer)

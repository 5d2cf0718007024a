"""The elevation and the raft, and a summary of the supports."""

from PySide6.QtWidgets import QAbstractButton, QWidget

from app.document.base.events import Change
from app.document.document import Document
from app.plate.project import SavedProject
from app.supports import UNTRIED
from app.ui.widgets.controls import label, show_summary, show_text, summary_label
from app.ui.widgets.layouts import column, form, holding, row
from app.wording import counted, millilitres
from gpu_pipeline import toolkit


class SupportFields:
    """The settings panel places `fields` and `account`. The window adds the tool's switch to `tools`."""

    def __init__(self, document: Document, elevation: QWidget, raft: QWidget) -> None:
        self._document, self._of_raised = document, (elevation, raft)
        self.summary, self.tools = summary_label(), row(spacing=1)
        self.summary.setProperty("role", None)
        assert isinstance(raft, QAbstractButton)
        raft.setText(raft.accessibleName())
        lifting = form([(toolkit.SETTINGS["elevation"].label, row((elevation, 1), raft))])
        self.fields = holding(column(lifting, row((self.summary, 1), self.tools), spacing=2))
        self.account = label(wrap=True)
        document.events.listen(Change.PROJECT | Change.RESULT, self._show)
        self._show()

    def _show(self) -> None:
        document, project = self._document, self._document.project
        if document.dragging:
            return
        for field in self._of_raised:
            field.setEnabled(any(project.supports_of(body) != "none" for body in project.bodies))
        supports = document.result.stack.supports if document.result else None
        if supports is None:
            show_summary(self.summary, _why_none(project))
        else:
            resin = millilitres(supports.volume + supports.raft_volume)
            show_summary(self.summary, f"{counted(len(supports.tips), 'tip')}, {resin}")
        show_text(self.account, _account(supports) if supports else None)


def _why_none(project: SavedProject) -> str:
    if project.asks_for_supports and project.kit:
        return "A kit has no supports"
    if project.asks_for_supports and project.printer is None:
        return "Supports need a printer"
    return "No supports"


def _account(supports: toolkit.Supports) -> str:
    lines = [UNTRIED]
    if supports.raft_volume:
        lines.append(
            f"Supports take {millilitres(supports.volume)}, and the raft {millilitres(supports.raft_volume)}."
        )
    if permanent := supports.permanent_tips:
        lines.append(f"Permanent, in the cavity: {counted(permanent, 'tip')}.")
    if failed := sum(one.position is not None for one in supports.unsupportable):
        lines.append(f"{counted(failed, 'tip').capitalize()} could not be placed.")
    return "\n".join(lines)

"""The jobs that the window is used for, and which of them it shows. Choosing one never edits the project."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, Signal

from app.document.base.events import Change
from app.document.document import Document
from app.document.edits.defaults import own_choices
from app.plate.project import SavedProject
from app.plate.settings import Checks, every_check
from gpu_pipeline import Settings, toolkit

Signs = list[object]
"""What a project has set for a job, as values that can be compared. Empty if it has set nothing."""

_RARE = ("more", "uneven", "engine")
_FAULTS = Checks(frozenset(kind for kind, check in toolkit.ALL_CHECKS.items() if check.is_fault))


@dataclass(frozen=True, kw_only=True)
class Job:
    label: str
    keys: str
    help: str
    sections: tuple[str, ...]
    """The sections of the settings panel that are in sight."""
    folds: tuple[str, ...]
    """Those that are a click away."""
    checks: frozenset[str] = frozenset()
    signs: Callable[[SavedProject], Signs] = lambda _: []
    shows_kit: bool = False
    """Whether the views have the sheets and the kit's tools."""


def _resin_signs(project: SavedProject) -> Signs:
    names = [*(name for name, one in toolkit.SETTINGS.items() if one.resin), "holes", "cures", "tips"]
    signs: Signs = [project.printer] if project.printer else []
    for owner in (project.plate_settings, *project.parts):
        kind = "plate" if isinstance(owner, Settings) else "part"
        values = ((name, getattr(owner, name, None)) for name in names)
        signs += [(kind, name, value) for name, value in values if value and value != getattr(Settings, name)]
    return signs


JOBS = {
    "inspect": Job(
        label="Inspect",
        keys="Ctrl+1",
        help="Scrub through the layers, and check them",
        sections=("layers",),
        folds=("checks", *_RARE),
        checks=every_check(resin=False),
    ),
    "resin": Job(
        label="Resin",
        keys="Ctrl+2",
        help="Hollow and drain parts, and write a resin printer's file",
        sections=("printer", "layers", "exposure", "hollow", "estimate", "checks", "resin account"),
        folds=("lifts", *_RARE),
        checks=_FAULTS.without_overhangs().kinds,
        signs=_resin_signs,
    ),
    "kit": Job(
        label="Kit",
        keys="Ctrl+3",
        help="Lay numbered pieces out on sheets, for a laser or a router",
        sections=("kit", "pieces", "kit account"),
        folds=("kit details", "checks", *_RARE),
        signs=lambda project: [project.kit] if project.kit else [],
        shows_kit=True,
    ),
}
"""The first is for a project with no signs. Of several that a project has signs of, the last is shown."""
PRINT_FILE_JOB = Job(
    label="Printer file",
    keys="",
    help="",
    sections=("printer file", "checks"),
    folds=("engine",),
    checks=JOBS["resin"].checks,
)
"""It takes the place of the chosen one while such a file is open."""


def job_of(project: SavedProject, beyond: SavedProject | None = None) -> str | None:
    """The job of which the project has a sign that the other has not."""
    for name, job in reversed(JOBS.items()):
        known = job.signs(beyond) if beyond else []
        if any(sign not in known for sign in job.signs(project)):
            return name
    return None


class JobChoice(QObject):
    """The user chooses, and so does any edit that belongs to another job, so that it is seen."""

    changed = Signal()

    def __init__(self, document: Document, remembered: str | None) -> None:
        super().__init__()
        self._document, self._project = document, document.project
        self.name = remembered if remembered in JOBS else _job_for(document.project)
        document.events.listen(Change.PROJECT, self._follow)

    @property
    def job(self) -> Job:
        return PRINT_FILE_JOB if self._project.print_file else JOBS[self.name]

    def choose(self, name: str | None) -> None:
        """None, or a name that no job has, changes nothing."""
        if name in JOBS and name != self.name:
            self.name = name
            self.changed.emit()

    def _follow(self) -> None:
        history = self._document.edit.history
        before, project = self._project, history.current
        if project is before:
            return
        self._project = project
        if bool(before.print_file) != bool(project.print_file):
            self.changed.emit()
        if project.print_file:
            return
        openings = [{part.opening for part in one.parts} for one in (before, project)]
        if openings[1] and openings[1].isdisjoint(openings[0]):
            is_project = project.defaults.before_project is not None
            # A printer that only stays from the last model says nothing of what this one is for.
            self.choose(_job_for(project) if is_project else job_of(project, own_choices(project)))
        elif gained := job_of(project, before):
            self.choose(gained)
        elif history.redo_label and len(before.parts) == len(project.parts):
            self.choose(job_of(before, project))


def _job_for(project: SavedProject) -> str:
    return job_of(project) or next(iter(JOBS))

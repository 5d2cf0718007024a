"""Arranging, copying, splitting, and the placing that flags ask for. Each runs on a worker, as one step."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from app.arranging import arranged, copied, split
from app.arranging.asked import PlacingOptions
from app.arranging.layout import ARRANGED, beside_screen, needs_arranging
from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices, Offer
from app.document.base.worker import Task, Worker
from app.document.edits.editing import Editor
from app.document.edits.files import Files
from app.orienting.trials import trial_settings
from app.plate.part import Part
from app.plate.project import SavedProject
from app.wording import counted
from gpu_pipeline import Slicer

_KEY = "arranging"
_UNFOLLOWED = "They no longer follow changes to the file."

Outcome = tuple[SavedProject, Notice | None]


class _Request(NamedTuple):
    step: str
    activity: str
    work: Callable[[SavedProject, Task], Outcome]
    moves_parts: bool = True


class Arranging:
    def __init__(
        self,
        slicer: Slicer,
        worker: Worker,
        reader: Worker,
        edit: Editor,
        files: Files,
        on_arranged: Callable[[], None],
        events: Events,
        notices: Notices,
    ) -> None:
        self._slicer, self._worker, self._reader = slicer, worker, reader
        self._edit, self._files, self._on_arranged, self._notices = edit, files, on_arranged, notices
        self._waiting: _Request | None = None
        self._arranged: tuple[Part, ...] = ()
        """As the last arrangement that ran out of room left them."""
        events.listen(Change.ACTIVITY, self._start_if_read)

    @property
    def can_arrange(self) -> bool:
        project = self._edit.project
        return len(project.bodies) > (project.printer is None)

    def arrange(self) -> None:
        def work(project: SavedProject, task: Task) -> Outcome:
            return arranged(
                project, new_key=self._edit.new_key, progress=task.progress, cancel=task.cancel
            ), None

        self._start(_Request("Arrange", "Arranging", work))

    def copy(self, key: int, count: int) -> None:
        """Makes so many in all of this part, and of the rest of the selection."""
        keys, new_key = self._edit.keys_with(key), self._edit.new_key

        def work(project: SavedProject, task: Task) -> Outcome:
            return copied(
                project, count, keys, new_key=new_key, progress=task.progress, cancel=task.cancel
            ), None

        self._start(_Request("Make copies", "Arranging", work))

    def split(self, key: int) -> None:
        keys, new_key = self._edit.keys_with(key), self._edit.new_key

        def work(project: SavedProject, task: Task) -> Outcome:
            after = split(project, keys, new_key=new_key, progress=task.progress, cancel=task.cancel)
            if new := len({part.key for part in after.bodies} - {part.key for part in project.bodies}):
                return after, Notice("success", f"Split into {new:,} parts. {_UNFOLLOWED}")
            return after, Notice("info", "There is only one body, and so nothing to split.")

        self._start(_Request("Split", "Splitting", work, moves_parts=False))

    def offer_for_misfit(self) -> Offer | None:
        """What may mend a plate that reaches beyond the printer's screen."""
        project = self._edit.project
        if project.parts != self._arranged:
            return ("Arrange", self.arrange) if needs_arranging(project) else None
        keys = [part.key for part in beside_screen(project)]
        hide = partial(self._edit.change_parts, keys, visible=False)
        return (f"Hide {counted(len(keys), 'part')}", hide) if 0 < len(keys) < len(project.bodies) else None

    def centre(self) -> None:
        self._edit.change("Centre on the screen", None, lambda project: project.with_screen(None))

    def place_as_asked(self, asked: PlacingOptions) -> None:
        def work(project: SavedProject, task: Task) -> Outcome:
            after, moves = asked.applied(
                project, self._slicer, task.progress, task.cancel, self._edit.new_key
            )
            turned = sum(not move.orientation.is_present for move in moves)
            text = (
                f"Turned {counted(turned, 'model')} to the best orientation."
                if turned
                else "No model was turned."
            )
            return after, Notice("success", text) if moves else None

        self._start(
            _Request("Orient", "Orienting", work) if asked.orient else _Request("Place", "Placing", work)
        )

    def _start(self, request: _Request) -> None:
        """It waits for the files that are being read."""
        self._waiting = request
        self._start_if_read()

    def _start_if_read(self) -> None:
        if self._waiting is None or self._reader.tasks or self._edit.preview:
            return
        request, self._waiting, project = self._waiting, None, replace(self._edit.project, remarks=())
        if project.bodies:
            done, failed = (
                partial(self._arrived, request, project),
                partial(self._notices.error, _KEY, until="edit"),
            )
            self._worker.submit(_KEY, request.activity, partial(request.work, project), done, failed)

    def _arrived(self, request: _Request, then: SavedProject, outcome: Outcome) -> None:
        now, (after, notice) = self._edit.project, outcome
        if _inputs_of(now) != _inputs_of(then) or self._edit.preview:
            # The plate changed meanwhile. The work starts again, unless other models have been opened.
            is_same_work = {part.key for part in now.bodies} <= {part.key for part in then.parts}
            self._waiting = request if is_same_work else None
            return
        self._files.adopt({path: file for path, file in after.files.items() if path not in now.files})
        if request.moves_parts and after.parts != now.parts:
            self._on_arranged()
        fields = {name: getattr(after, name) for name in ("parts", "plates", "files", "bed", "screens")}
        self._arranged = after.parts if any(one.kind == ARRANGED for one in after.remarks) else ()
        self._edit.change(request.step, None, lambda project: replace(project, **fields))
        texts = [*([notice.text] if notice else []), *(one.text for one in after.remarks)]
        if texts:
            level = notice.level if notice and not after.remarks else "warning"
            offer = self.offer_for_misfit() if self._arranged else None
            self._notices.show(_KEY, Notice(level, " ".join(texts), offer, until="edit"))


def _inputs_of(project: SavedProject) -> object:
    parts = tuple(map(project.with_file, project.parts))
    size = project.room.tolist()
    return parts, project.plates, project.bed, project.screen, size, trial_settings(project.settings)

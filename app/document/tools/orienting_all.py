"""The window's `--orient`."""

from functools import partial

from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.document.base.worker import Worker
from app.document.edits.editing import Editor
from app.document.tools.orienting import UNDO_LABEL
from app.orienting.plate import Move, best_moves, cautions
from app.orienting.trials import trial_settings
from app.plate.project import SavedProject
from app.wording import counted
from gpu_pipeline import Slicer


class OrientingAll:
    """Orients all bodies once the files that are being read have arrived, as one step of undo."""

    def __init__(
        self,
        slicer: Slicer,
        worker: Worker,
        reader: Worker,
        edit: Editor,
        events: Events,
        notices: Notices,
    ) -> None:
        self._slicer, self._worker, self._reader = slicer, worker, reader
        self._edit, self._notices = edit, notices
        self._waiting = False
        events.listen(Change.ACTIVITY, self._start_if_read)

    def start(self) -> None:
        self._waiting = True
        self._start_if_read()

    def _start_if_read(self) -> None:
        if not self._waiting or self._reader.tasks:
            return
        self._waiting = False
        if (project := self._edit.project).bodies:
            self._worker.submit(
                "all",
                "Orienting",
                lambda task: best_moves(self._slicer, project, task.progress, task.cancel),
                partial(self._arrived, project),
                partial(self._notices.error, "orient"),
            )

    def _arrived(self, then: SavedProject, moves: list[Move]) -> None:
        now = self._edit.project
        if (now.placed, trial_settings(now.settings)) != (then.placed, trial_settings(then.settings)):
            # The same models, changed meanwhile, are still to be oriented. Others are not.
            self._waiting = {part.key for part in now.bodies} <= {part.key for part in then.shown}
            return
        self._edit.place(UNDO_LABEL, *(placed.part for move in moves for placed in move.group))
        turned = sum(not move.orientation.is_present for move in moves)
        text = (
            f"Turned {counted(turned, 'model')} to the best orientation."
            if turned
            else "No model was turned."
        )
        warnings = cautions(moves)
        self._notices.show("orient", Notice("warning" if warnings else "info", " ".join([text, *warnings])))

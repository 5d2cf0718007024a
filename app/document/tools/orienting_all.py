"""The window's `--orient`."""

from collections.abc import Sequence
from functools import partial

from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices
from app.document.base.worker import Worker
from app.document.edits.editing import Editor
from app.document.tools.orienting import UNDO_LABEL, settings_of
from app.document.tools.transform import Hand
from app.orienting.plate import Move, best_moves, cautions
from app.plate.part import Placed
from app.wording import counted
from gpu_pipeline import Settings, Slicer


class OrientingAll:
    """Orients all bodies once the files that are being read have arrived, as one step of undo."""

    def __init__(
        self,
        slicer: Slicer,
        worker: Worker,
        reader: Worker,
        edit: Editor,
        hand: Hand,
        events: Events,
        notices: Notices,
    ) -> None:
        self._slicer, self._worker, self._reader = slicer, worker, reader
        self._edit, self._hand, self._notices = edit, hand, notices
        self._waiting = False
        events.listen(Change.ACTIVITY, self._start_if_read)

    def start(self) -> None:
        self._waiting = True
        self._start_if_read()

    def _start_if_read(self) -> None:
        if not self._waiting or self._reader.tasks:
            return
        self._waiting = False
        if self._edit.project.bodies:
            plate = self._plate()
            settings, printer = settings_of(self._edit.project), self._edit.project.printer
            self._worker.submit(
                "all",
                "Orienting",
                lambda task: best_moves(self._slicer, plate, settings, printer, task.progress, task.cancel),
                partial(self._arrived, plate, settings),
                partial(self._notices.error, "orient"),
            )

    def _plate(self) -> list[Placed]:
        return [self._hand.placed(part.key) for part in self._edit.project.shown]

    def _arrived(self, plate: Sequence[Placed], settings: Settings, moves: list[Move]) -> None:
        now = self._plate()
        if (now, settings_of(self._edit.project)) != (plate, settings):
            # The same models, changed meanwhile, are still to be oriented. Others are not.
            self._waiting = {part.key for part in self._edit.project.bodies} <= {
                one.part.key for one in plate
            }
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

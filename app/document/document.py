"""The parts of a window's state, put together."""

from contextlib import suppress
from functools import partial

from app.document.base.events import Change, Events
from app.document.base.notices import Notices
from app.document.base.worker import Post, Task, Worker
from app.document.edits.editing import Editor
from app.document.edits.files import Files
from app.document.kit.editing import KitEditing
from app.document.kit.making import DRAWN_KIT, DRAWN_SHEETS, KitMaking
from app.document.kit.selection import KitSelection
from app.document.results.comparison import Comparing
from app.document.results.cursor import Cursor
from app.document.results.exporting import Exporting
from app.document.results.problems import Problems
from app.document.results.runs import Runs
from app.document.results.slicing import ShownSlice, Slicing
from app.document.results.steps import Steps
from app.document.results.tracing import Tracing
from app.document.scene import Viewing
from app.document.tools.arranging import Arranging
from app.document.tools.draining import Draining
from app.document.tools.orienting import OrientationSearch
from app.document.tools.part_settings import PartSettings
from app.document.tools.printing import Printing
from app.document.tools.supporting import Supporting
from app.document.tools.transform import Transform
from app.job.steps import STEPS
from app.kit.steps import PIECES
from app.plate.project import SavedProject
from gpu_pipeline import Adapter, LayerscopeError, Slicer, adapters

# The pieces are drawn before they are nested, which takes much longer.
_AFTER_PIECES = STEPS.index(PIECES) + 1
_STEPS = (*STEPS[:_AFTER_PIECES], DRAWN_KIT, *STEPS[_AFTER_PIECES:], DRAWN_SHEETS)


class Document:
    def __init__(self, post: Post, project: SavedProject | None = None, *, repair: bool = True) -> None:
        self.events = events = Events()
        self.slicer = slicer = Slicer()
        worker = partial(Worker, post=post, on_activity=self._activity_changed)
        # The nester is cancelled last, since cancelling another can give it work.
        self._foreground = tuple(
            map(worker, ("saving", "reading", "slicing", "exporting", "orienting", "nesting"))
        )
        # No panel shows that a trace runs, and telling them all twice a layer would slow a scrub.
        quiet = worker("tracing", on_activity=lambda: None)
        self._background = (*map(worker, ("inspecting", "listing", "starting")), quiet)
        (self.saver, reader, engine, exporter, orienter, nester), (inspector, lister, starter, tracer) = (
            self._foreground,
            self._background,
        )
        self.adapters: list[Adapter] = []
        self._was_dragging = False

        self.notices = notices = Notices(
            events, lambda: self.edit.history.current, lambda: bool(reader.tasks)
        )
        self.files = files = Files(reader, notices, repair)
        self.edit = edit = Editor(project or SavedProject(), files, notices, self._project_changed)
        self.runs, self.cursor = Runs(events), Cursor(events)
        self.slicing = slicing = Slicing(slicer, _STEPS, engine, events, notices, self.runs)
        lanes = {"engine": engine, "mesh": inspector, "listing": lister, "kit": nester}
        self.steps = steps = Steps(slicing, lanes, events, notices, self.runs)  # type: ignore[arg-type]
        # First, so that every other listener finds the steps and the cursor up to date.
        events.listen(Change.RESULT | Change.FRAME, self._result_changed)
        self.comparing = Comparing(engine, slicing, events, notices, self.runs)
        self.tracing = Tracing(tracer, engine, slicing, self.cursor, events)
        self.problems = Problems(slicing, steps, self.comparing, lister, events, notices)
        self.exporting = Exporting(edit, files, slicing, steps, exporter, notices)
        self.printing = Printing(
            edit, slicing, steps, engine, lambda: self.arranging.offer_for_misfit(), events, notices
        )
        self.draining = Draining(edit, slicing, self.problems, events, notices)
        self.supporting = Supporting(edit, slicing, steps, self.problems, events, notices)
        self.part_settings = PartSettings(edit)
        self.kit = KitMaking(slicing, steps, nester, self._is_at_rest, events, notices)
        self.kit_selection = KitSelection(self.kit, slicing, self.cursor, events)
        self.kit_edit = KitEditing(edit, self.kit, events, notices)
        self.view = Viewing(
            edit,
            slicing,
            steps,
            self.cursor,
            self.problems,
            self.comparing,
            self.tracing,
            self.exporting,
            self.kit_selection,
            events,
        )
        self.transform = Transform(edit, slicing, events, notices)
        self.orienting = OrientationSearch(slicer, orienter, edit, events)
        reframe = self.view.framing.note_arranged
        self.arranging = Arranging(slicer, orienter, reader, edit, files, reframe, events, notices)
        self._warm_up(starter)

    @property
    def project(self) -> SavedProject:
        return self.edit.project

    @property
    def result(self) -> ShownSlice | None:
        return self.slicing.result

    @property
    def dragging(self) -> bool:
        return self.edit.preview is not None

    @property
    def stale(self) -> bool:
        """Whether the result is of other settings, or of an older file, than the project says."""
        return self.slicing.stale or (self.result is not None and self.files.are_behind(self.project))

    @property
    def tasks(self) -> list[Task]:
        """The work that the user waits for and can cancel."""
        return [task for worker in self._foreground for task in worker.tasks.values()]

    @property
    def idle(self) -> bool:
        return not (self.tasks or any(worker.tasks for worker in self._background))

    def slice_again(self) -> None:
        self.slicing.start_afresh()
        self.files.reload(self.project, only_behind=True)

    def cancel(self) -> None:
        if self.dragging:
            self.edit.end_preview(None)
            return
        self.exporting.cancel()
        for worker in self._foreground:
            worker.cancel_all()

    def close(self) -> None:
        self.events.disconnect_all()
        workers = (*self._foreground, *self._background)
        for worker in workers:
            worker.cancel_all()
        for worker in workers:
            worker.close()
        self.slicer.close()

    def _is_at_rest(self) -> bool:
        return not (self.dragging or self.slicing.running or self.stale)

    def _warm_up(self, starter: Worker) -> None:
        def work(_: Task) -> list[Adapter]:
            # The first slice meets any failure again, and reports it.
            with suppress(LayerscopeError):
                self.slicer.warm_up(settings)
            return adapters()

        def arrived(found: list[Adapter]) -> None:
            self.adapters = found
            self.events.emit(Change.PROJECT)

        settings = self.project.plate_settings
        failed = partial(self.notices.error, "start", until="edit")
        starter.submit("start", "Starting the GPU", work, arrived, failed)

    def _activity_changed(self) -> None:
        # A drag is one long activity.
        if not self.dragging:
            self.events.emit(Change.ACTIVITY)

    def _project_changed(self) -> None:
        was_dragging, self._was_dragging = self._was_dragging, self.dragging
        self.slicing.follow(self.project, self.edit.previewed_keys)
        if not self.dragging:
            self.steps.update()
            self.events.emit(Change.PROJECT | Change.FINDINGS | Change.ACTIVITY)
            return
        self.view.framing.note_dragged(self.project)
        if not was_dragging:
            self.events.emit(Change.ACTIVITY)

    def _result_changed(self) -> None:
        self.view.follow_result()
        self.steps.update()

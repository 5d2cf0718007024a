"""The whole state of a window."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from app.document.base.events import Change, Events
from app.document.base.notices import Notices
from app.document.base.worker import Post, Task, Worker
from app.document.edits.editing import Editor
from app.document.edits.files import Files
from app.document.kit.editing import KitEditing
from app.document.kit.making import KitMaking
from app.document.kit.selection import KitSelection
from app.document.results.checking import Checking
from app.document.results.comparison import Comparing
from app.document.results.cursor import Cursor
from app.document.results.exporting import Exporting
from app.document.results.inspection import Inspection
from app.document.results.problems import Problems, Strips, strips_of
from app.document.results.runs import Runs
from app.document.results.slicing import Request, Result, Slicing
from app.document.scene import Framing
from app.document.tools.draining import Draining, SealedNotice, middle_of
from app.document.tools.floating import FloatingNotice
from app.document.tools.orienting import Orienting
from app.document.tools.orienting_all import OrientingAll
from app.document.tools.printing import Printing
from app.document.tools.transform import Hand
from app.kit import Kit
from app.kit.sheets import Sheets
from app.plate.drain_marks import with_marks
from app.plate.loaded_file import LoadedFile, source_paths
from app.plate.part import Placed
from app.plate.placing import side_by_side
from app.plate.project import Project
from app.problems.flags import has_open_layers
from app.writers import ExportOptions
from app.writers.overwriting import require_other_than
from gpu_pipeline import Adapter, InputError, LayerscopeError, Polygon, Slicer, adapters, toolkit
from viewer.palette import Palette
from viewer.picking import region_at
from viewer.scene import Display, Point, Scene


class Document:
    def __init__(self, post: Post, project: Project | None = None, *, repair: bool = True) -> None:
        self.events = events = Events()
        self.notices = notices = Notices(events)
        self.slicer = Slicer()
        reader, self._engine, exporter, self.saver, inspector, lister, self._starter = (
            Worker(name, post, self._activity_changed)
            for name in ("reading", "slicing", "exporting", "saving", "inspecting", "listing", "starting")
        )
        orienter, nester = (Worker(name, post, self._activity_changed) for name in ("orienting", "nesting"))
        # The nester is cancelled last, since cancelling another can give it work.
        self._foreground = (self.saver, reader, self._engine, exporter, orienter, nester)
        self._background = (inspector, lister, self._starter)
        self.files = Files(reader, notices, self._file_replaced, self._file_reloaded, repair)
        self.edit = Editor(project or Project(), self.files, notices, self._project_changed)
        self.runs = Runs(events)
        self.slicing = Slicing(self.slicer, self._engine, events, notices, self.runs)
        self.hand = Hand(self.edit, self.files, self.slicing)
        self.draining = Draining(self.edit, self.slicing, notices)
        self._floating_notice = FloatingNotice(self.hand, notices)
        self._sealed_notice = SealedNotice(self.edit, self.draining, notices)
        self.orienting = Orienting(self.slicer, orienter, self.edit, self.hand, events)
        self.orienting_all = OrientingAll(
            self.slicer, orienter, reader, self.edit, self.hand, events, notices
        )
        self.comparing = Comparing(self.slicer, self._engine, self.slicing, events, notices, self.runs)
        self.checking = Checking(self.slicer, self._engine, notices, self._check_arrived)
        self.inspection = Inspection(inspector, events, notices)
        self.exporting = Exporting(exporter, notices)
        self.printing = Printing(self.edit, self.slicer, self._engine, lister, notices)
        self.cursor = Cursor(events)
        self.adapters: list[Adapter] = []
        self.problems = Problems(lister, events, notices)
        self.strips: Strips = {}
        self.display = Display()
        self.region: Polygon | None = None
        self.measure: tuple[Point, Point] | None = None
        self._framing = Framing()
        self._was_dragging = False
        self.holds_selected = False
        """Whether the selected part has its handles, and follows a drag."""
        # These come first, so that the views find everything up to date.
        events.listen(Change.RESULT | Change.FRAME, self._result_changed)
        events.listen(Change.PROJECT | Change.RESULT | Change.ACTIVITY, self._update_kit)
        events.listen(Change.FINDINGS, self._list_problems)
        events.listen(Change.RESULT | Change.FRAME | Change.LAYER, self._drop_region)
        self.kit = KitMaking(nester, events, notices)
        self.kit_selection = KitSelection(self.kit, self.slicing, self.cursor, events)
        self.kit_edit = KitEditing(self.edit, self.kit, events, notices)
        self._warm_up()

    @property
    def project(self) -> Project:
        return self.edit.project

    @property
    def result(self) -> Result | None:
        return self.slicing.result

    @property
    def framing(self) -> object:
        """Changes when a result is so unlike the last that the cameras should start over."""
        return self._framing.outline

    @property
    def dragging(self) -> bool:
        return self.edit.preview is not None

    @property
    def stale(self) -> bool:
        """Whether the result is of other settings, or of an older file, than the project says."""
        behind = any(self.files.is_behind(part.path) for part in self.project.shown if part.path)
        return self.slicing.stale or (self.result is not None and behind)

    @property
    def tasks(self) -> list[Task]:
        """The work that the user waits for and can cancel."""
        return [task for worker in self._foreground for task in worker.tasks.values()]

    @property
    def idle(self) -> bool:
        return not (self.tasks or any(worker.tasks for worker in self._background))

    def scene(self, palette: Palette) -> Scene | None:
        if self.result is None:
            return None
        return Scene(
            stack=self.result.stack,
            surface=self.result.surface,
            index=self.cursor.index,
            bottom=self.cursor.bottom,
            display=self.display,
            palette=palette,
            checks=dict(self.checking.found),
            compared=(found.on_gpu, found.on_cpu) if (found := self.comparing.found) else None,
            mesh_faults=self.inspection.findings.shapes if self.inspection.findings else {},
            selected_box=self._selected_box(self.result),
            problems=self.checking.live_paint or self.problems.paint,
            shown_problems=None if self.checking.live_paint else self.problems.is_shown,
            selected_problem=self.problems.selected,
            region=self.region,
            measure=self.measure,
            build_volume=self.printing.volume(antialias=self.exporting.choices.antialias),
            kit=self.kit_selection.scene(),
        )

    @property
    def can_arrange(self) -> bool:
        return self.result is not None and not self.slicing.stale and len(self.project.bodies) > 1

    def arrange(self) -> None:
        if self.result is not None and self.can_arrange:
            boxes = {part.key: self.result.boxes[part.key] for part in self.project.bodies}
            self._framing.note_arranged()
            self.edit.move_parts("Arrange", side_by_side(boxes, self.project.settings.axis))

    def select(self, key: int) -> None:
        self.edit.selected_key = key
        self.events.emit(Change.PROJECT | Change.DISPLAY)

    def hold(self, key: int | None) -> None:
        """Selects the part and gives it the handles. None puts them away."""
        self.holds_selected = key is not None
        if key is not None:
            self.edit.selected_key = key
        self.events.emit(Change.PROJECT | Change.DISPLAY)

    def add_shape(self, shape: str, *, negative: bool = False) -> None:
        self.hand.add_shape(shape, negative=negative)
        self.hold(self.edit.selected_key)

    def duplicate(self, key: int) -> None:
        self.hand.duplicate(key)
        self.hold(self.edit.selected_key)

    def cure(self, row: int | None, action: str) -> None:
        """Fills or drains the trap or cup in that row of the problems."""
        table, paint = self.problems.table, self.problems.paint
        if table and paint and row is not None and self.problems.is_curable(row):
            self.draining.cure(middle_of(table, paint, row), action)

    def export(self, path: Path, options: ExportOptions) -> None:
        if self.result is not None and self._may_write(path, "Nothing was exported."):
            findings = self.inspection.findings
            counts, empty_layers = (
                findings.counts if findings else None,
                toolkit.EMPTY in self.project.checks.kinds,
            )
            self.exporting.start(
                self.result,
                path,
                options,
                self.checking.found,
                counts,
                empty_layers=empty_layers,
                stale=self.stale,
                kit=self._made_for(options),
            )

    def save_mesh(self, path: Path) -> None:
        if self.project.shown and self._may_write(path, "Nothing was saved."):
            self.exporting.save_mesh(self._request(), path)

    def require_other_than_models(self, path: Path) -> None:
        """Refuses to write over the project, or a file of any model that is open or that undo brings back."""
        require_other_than(path, filter(None, [self.edit.project_path]), "the open project")
        require_other_than(path, source_paths(self.files.loaded), "an open model")

    @property
    def can_fill_holes(self) -> bool:
        findings = self.inspection.findings
        is_broken = bool(findings and (len(findings.rims.sizes) or findings.counts["open_edges"]))
        is_open = bool(self.result and has_open_layers(self.result.stack.fallbacks))
        return (is_broken or is_open) and not all(part.fill_holes for part in self.project.shown)

    @property
    def has_filled_holes(self) -> bool:
        """Whether the layers are of a mesh that the user has had mended."""
        result = self.result
        is_asked = result is not None and any(placed.part.fill_holes for placed in result.request.plate)
        return bool(is_asked and result and result.assembled.mending_notes)

    def slice_again(self) -> None:
        self.slicing.request(self._request(), afresh=True)
        for path in self._paths():
            if self.files.is_behind(path):
                self.files.reload(path)

    def cancel(self) -> None:
        if self.dragging:
            self.edit.end_preview(None)
            return
        self.exporting.cancel()
        for worker in self._foreground:
            worker.cancel_all()

    def poll_files(self) -> None:
        self.files.poll(self._paths())

    def reload(self) -> None:
        for path in self._paths():
            self.files.reload(path)

    def set_repair(self, repair: bool) -> None:
        self.files.repair = repair
        self.reload()
        self.events.emit(Change.PROJECT)

    def set_display(self, **fields: bool) -> None:
        self.display = replace(self.display, **fields)
        self.events.emit(Change.DISPLAY)

    def pick(self, point: Point) -> None:
        if self.result is not None and not self._is_live:
            self.region = region_at(self.result.stack[self.cursor.index], point)
            self.kit_selection.select_at(self.cursor.index, point)
            self.events.emit(Change.DISPLAY)

    def set_measure(self, ends: tuple[Point, Point] | None) -> None:
        self.measure = ends
        self.events.emit(Change.DISPLAY)

    def close(self) -> None:
        self.events.disconnect_all()
        workers = (*self._foreground, *self._background)
        for worker in workers:
            worker.cancel_all()
        for worker in workers:
            worker.close()
        self.slicer.close()

    def _may_write(self, path: Path, outcome: str) -> bool:
        try:
            self.require_other_than_models(path)
        except InputError as error:
            self.notices.error(("export", path), f"{outcome} {error}")
            return False
        return True

    def _made_for(self, options: ExportOptions) -> Kit | Sheets | None:
        """What is shown is what is written."""
        made, nested = self.kit.made, self.kit.nested
        if made is None or options.kit is None:
            return None
        return nested.sheets if nested and options.kit.sheet else made.kit

    def _warm_up(self) -> None:
        def work(_: Task) -> list[Adapter]:
            # The first slice meets any failure again, and reports it.
            with suppress(LayerscopeError):
                self.slicer.warm_up(settings)
            return adapters()

        def arrived(found: list[Adapter]) -> None:
            self.adapters = found
            self.events.emit(Change.PROJECT)

        settings = self.project.settings
        self._starter.submit("start", "Starting the GPU", work, arrived, partial(self.notices.error, "start"))

    def _activity_changed(self) -> None:
        # A drag is one long activity.
        if not self.dragging:
            self.events.emit(Change.ACTIVITY)

    def _paths(self) -> set[Path]:
        return {part.path for part in self.project.parts if part.path}

    def _request(self) -> Request:
        plate = tuple(Placed(part, self.files.of(part)) for part in self.project.shown)
        checks = self.checking.quick_ones(self.project.checks) if self.dragging else None
        settings = with_marks(self.project.settings, plate)
        if settings.fill_traps:
            settings = replace(settings, pixel=self.printing.pixel)
        return Request(plate, settings, self.edit.previewed_key, checks, self.printing.pixel)

    def _file_replaced(self, path: Path | None, old: LoadedFile, new: LoadedFile) -> None:
        self.edit.follow_file(path, old, new)

    def _file_reloaded(self) -> None:
        self.edit.refresh()

    def _project_changed(self) -> None:
        was_dragging, self._was_dragging = self._was_dragging, self.dragging
        self.slicing.request(self._request())
        self._floating_notice.update(self.result, self.project)
        if self.dragging:
            self._framing.note_dragged(self.project)
            if not was_dragging:
                self.events.emit(Change.ACTIVITY)
            return
        self._update_checks()
        self.events.emit(Change.PROJECT | Change.FINDINGS | Change.ACTIVITY)

    def _result_changed(self) -> None:
        result = self.result
        if result is not None:
            if start_over := self._framing.follow(self.project):
                self.measure = None
            if result.request.checks is not None:
                self.checking.take_live(result.stack, result.request.checks, result.checked)
            self.cursor.follow(result.stack.z, start_over=start_over)
        else:
            self.cursor.follow(np.empty(0), start_over=False)
        self.inspection.update(None if self._is_live else result)
        self._floating_notice.update(self.result, self.project)
        self._update_checks()
        self._list_problems()

    @property
    def _is_live(self) -> bool:
        return self.result is not None and self.result.request.is_live

    def _update_checks(self) -> None:
        stack = self.result.stack if self.result else None
        self.checking.update(stack, self.project.checks, self.printing.pixel, start=not self.slicing.running)
        self.printing.update(None if self._is_live else self.result)
        self._sealed_notice.update(self.result)

    def _update_kit(self) -> None:
        options, result = self.project.kit, self.result
        if options is None:
            self.kit_selection.spread = 0
        is_at_rest = options and not (self.dragging or self.slicing.running or self.stale)
        self.kit.update(result if is_at_rest else None, options)

    def _check_arrived(self, kind: str) -> None:
        if not self._is_live:
            ms = self.checking.found[kind].timings[-1].ms
            self.runs.add_stage(self.slicing.run, kind.replace("_", " "), ms)
        self.events.emit(Change.FINDINGS)

    def _selected_box(self, result: Result) -> NDArray[np.float64] | None:
        """In the coordinates of the layers. A model that is alone needs none."""
        selected, transform = self.edit.selected, result.stack.transform
        if selected is None or selected.key not in result.boxes or len(result.boxes) == 1:
            return None
        return result.boxes[selected.key] @ transform[:3, :3].T + transform[:3, 3]

    def _list_problems(self) -> None:
        empty_layers = toolkit.EMPTY in self.project.checks.kinds
        stack, findings = self.result.stack if self.result else None, self.inspection.findings
        self.strips = {} if stack is None else strips_of(stack, self.checking.found, empty_layers)
        made = self.kit_selection.shown
        located = [*self.checking.located.values(), *([made.located] if made else [])]
        stack = None if self._is_live else stack
        self.problems.update(stack, findings.rims if findings else None, located, empty_layers)

    def _drop_region(self) -> None:
        self.region = None

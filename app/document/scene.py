"""What the views show of a document, what the user has picked in them, and when their cameras start over."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from app.document.base.events import Change, Events
from app.document.edits.editing import Editor
from app.document.kit.selection import KitSelection
from app.document.results.comparison import Comparing
from app.document.results.cursor import Cursor
from app.document.results.exporting import Exporting
from app.document.results.problems import Problems
from app.document.results.slicing import ShownSlice, Slicing
from app.document.results.steps import Steps
from app.document.results.tracing import Tracing
from app.plate.marks import points_under
from app.plate.project import SavedProject
from gpu_pipeline import LayerStack, Polygon
from viewer.geometry.measuring import Measure
from viewer.geometry.paths import Point
from viewer.geometry.picking import region_at
from viewer.scene import Display, Scene
from viewer.scene.build_volume import BuildVolume
from viewer.scene.palette import Palette

QUANTITIES = ("area", "segments", "crossings", "rounds")
Outline = frozenset[object]
"""What of a project decides how large its models look."""


class Framing:
    def __init__(self) -> None:
        self.outline: Outline = frozenset()
        """The one that the cameras were last fitted to."""
        self._dragged: set[Outline] = set()
        self._arrangements = 0

    def note_arranged(self) -> None:
        self._arrangements += 1

    def note_dragged(self, project: SavedProject) -> None:
        """The view must keep still during a drag, and when that is undone."""
        self._dragged.add(self._outline_of(project))

    def follow(self, project: SavedProject) -> bool:
        """Whether every model was replaced, scaled or turned, so that no height or measure still holds."""
        outline = self._outline_of(project)
        if outline == self.outline or outline in self._dragged:
            return False
        is_new = all(map(outline.isdisjoint, (self.outline, *self._dragged)))
        self.outline, self._dragged = outline, set()
        return is_new

    def _outline_of(self, project: SavedProject) -> Outline:
        layout = (project.plate_settings.axis, self._arrangements)
        return frozenset(
            (part.key, part.factor, part.rotation, part.stretch, layout) for part in project.listed
        )


class Viewing:
    def __init__(
        self,
        edit: Editor,
        slicing: Slicing,
        steps: Steps,
        cursor: Cursor,
        problems: Problems,
        comparing: Comparing,
        tracing: Tracing,
        exporting: Exporting,
        kit: KitSelection,
        events: Events,
    ) -> None:
        self._edit, self._slicing, self._steps, self._cursor, self._problems = (
            edit,
            slicing,
            steps,
            cursor,
            problems,
        )
        self._comparing, self._exporting, self._kit, self._events = comparing, exporting, kit, events
        self._tracing = tracing
        self.framing = Framing()
        self._shows_first_layer = False
        self.display = Display()
        self.quantity = QUANTITIES[0]
        """What the graph beside the slider shows."""
        self.region: Polygon | None = None
        self.measure: Measure | None = None
        events.listen(Change.LAYER, lambda: setattr(self, "region", None))

    def scene(self, palette: Palette) -> Scene | None:
        if (result := self._slicing.result) is None:
            return None
        problems, faults = self._problems, self._steps.mesh_faults
        return Scene(
            stack=result.stack,
            surface=result.surface,
            index=self._cursor.index,
            bottom=self._cursor.bottom,
            display=replace(self.display, mesh=False) if result.stack.stored_masks else self.display,
            palette=palette,
            checks={} if problems.is_compared else self._steps.checks,
            baseline=self._baseline(result),
            traced=self._tracing.current,
            mesh_faults=faults.shapes if faults else {},
            selected_boxes=self._selected_boxes(result),
            problems=problems.live_paint or problems.paint,
            shown_problems=None if problems.live_paint else problems.is_painted,
            selected_problem=problems.selected,
            region=self.region,
            measure=self.measure,
            build_volume=self._build_volume(result),
            kit=self._kit.scene(),
            lines=self._steps.overlays,
            supports=result.support_scene,
        )

    def set_display(self, **fields: bool) -> None:
        self.display = replace(self.display, **fields)
        self._events.emit(Change.DISPLAY)

    def show_quantity(self, name: str) -> None:
        self.quantity = name
        self._events.emit(Change.DISPLAY)

    def pick(self, point: Point) -> None:
        if (result := self._slicing.result) and not result.is_live:
            self.region = region_at(result.stack[self._cursor.index], point)
            self._kit.select_at(self._cursor.index, point)
            self._events.emit(Change.DISPLAY)

    def set_measure(self, measure: Measure | None) -> None:
        self.measure = measure
        self._events.emit(Change.DISPLAY)

    def follow_result(self) -> None:
        result, self.region = self._slicing.result, None
        # The cameras were fitted to a printer file's first layer, which says little of the whole.
        if self._shows_first_layer:
            self.framing.note_arranged()
        self._shows_first_layer = bool(result and result.is_first_layer)
        if start_over := bool(result) and self.framing.follow(self._edit.project):
            self.measure = None
        self._cursor.follow(result.stack.z if result else np.empty(0), start_over=start_over)

    def _build_volume(self, result: ShownSlice) -> BuildVolume | None:
        project = self._edit.project
        if file := result.plate[0].file.model.print_file:
            return BuildVolume(file.size, file.masks.screen, middle=file.masks.screen.point)
        if (printer := project.printer) is None:
            return None
        return BuildVolume(
            printer.size, printer.screen(), self._exporting.choices.antialias, project.screen_middle
        )

    def _baseline(self, result: ShownSlice) -> LayerStack | None:
        """Where the GPU gave up, both layers are the CPU's, and an outline would pass for a check."""
        found, engines = self._comparing.found, self._comparing.engines
        if found is None or found.comparison.second is not result.stack:
            return None
        return (
            None if engines and engines.on_gpu[self._cursor.index].state == "cpu" else found.comparison.first
        )

    def _selected_boxes(self, result: ShownSlice) -> NDArray[np.float64] | None:
        """The selection's boxes, in the coordinates of the layers. A model that is alone gets none."""
        keys = [part.key] if (part := self._tracing.picked_part) else self._edit.selection
        boxes = [result.boxes[key] for key in keys if key in result.boxes]
        if not boxes or len(result.boxes) == 1:
            return None
        return points_under(result.stack.transform, np.array(boxes))

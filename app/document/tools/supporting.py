"""Tips placed by hand, and faces kept free of supports. Each edit is a step of undo."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

import numpy as np

from app.document.base.events import Change, Events
from app.document.base.notices import Notice, Notices, Offer
from app.document.edits.editing import Editor
from app.document.results.picking import Hit, hits_along
from app.document.results.problems import Problems
from app.document.results.slicing import ShownSlice, Slicing
from app.document.results.steps import Steps
from app.document.results.supports import ShownTip, bodies_at, in_file
from app.plate.free_faces import faces_kept_free
from app.plate.marks import point_under
from app.plate.part import Triple
from app.plate.placing import Array
from app.plate.project import SavedProject
from app.supports import SUPPORTS, UNTRIED
from gpu_pipeline import InputError, toolkit
from viewer.geometry.rays import Ray

Mark = tuple[Triple, float, str]

_USUAL_RADIUS = 5.0
_SAME_PLACE_MM = 1e-3


class Supporting:
    """Points and rays are in the coordinates of the layers."""

    def __init__(
        self,
        edit: Editor,
        slicing: Slicing,
        steps: Steps,
        problems: Problems,
        events: Events,
        notices: Notices,
    ) -> None:
        self._edit, self._slicing, self._problems = edit, slicing, problems
        self._events, self._notices = events, notices
        self._has_warned = False
        self.go_to_printer: Callable[[], None] = lambda: None
        self.selected: ShownTip | None = None
        self.diameter = toolkit.STRENGTHS["medium"].tip
        """Of the next tip."""
        self.radius = _USUAL_RADIUS
        """Of the next patch that is kept free. 0 takes a whole smooth face."""
        steps.offers[SUPPORTS] = self._offer_printer
        events.listen(Change.RESULT, self._follow_result)

    @property
    def tips(self) -> list[ShownTip]:
        """Those of the layers, with the edits whose slice has yet to come."""
        if (result := self._slicing.result) is None:
            return []
        now = {part.key: set(part.tips) for part in self._edit.project.bodies}
        sliced = result.supports.tips if result.supports else []
        # An automatic tip stands until its part has a mark that removes it. Any other needs its own mark.
        tips = [
            one for one in sliced if one.of_plate or one.is_automatic != (one.mark in now.get(one.key, ()))
        ]
        for body in result.assembled.bodies:
            key, to_layers = body.part.key, result.stack.transform @ body.matrix
            new = (one for one in now.get(key, set()) - {*body.part.tips} if one[2] != "remove")
            tips += [ShownTip(point_under(to_layers, mark[0]), key, mark) for mark in new]
        return tips

    @property
    def has_edits(self) -> bool:
        project = self._edit.project
        return bool(project.plate_settings.tips) or any(one.tips or one.free_faces for one in project.bodies)

    def ask_for_printer(self) -> None:
        notice = Notice("warning", "Supports need a printer.", self._offer_printer(), until="edit")
        self._notices.show("no printer", notice)
        self.go_to_printer()

    def select(self, tip: ShownTip | None) -> None:
        self.selected = tip
        self._edit.history.end_gesture()
        self._events.emit(Change.DISPLAY)

    def add(self, result: ShownSlice, hit: Hit, ray: Ray) -> None:
        self.select(None)
        mark = in_file(result.sliced, hit.placed, ray.at(hit.distance)), self.diameter, "add"
        self._exchange("Add a tip", None, (hit.placed.part.key, mark))

    def move(self, tip: ShownTip, result: ShownSlice, hit: Hit, ray: Ray) -> None:
        point = in_file(result.sliced, hit.placed, ray.at(hit.distance))
        tip = tip._replace(point=tuple(ray.at(hit.distance).tolist()))
        self._replace_tip("Move a tip", tip, hit.placed.part.key, point, tip.diameter)

    def resize(self, diameter: float) -> None:
        """The selected tip, or with none the next."""
        if tip := self.selected:
            self._replace_tip("Resize a tip", tip, tip.key, tip.mark[0], diameter, gesture=tip.mark[0])
        else:
            self.diameter = diameter

    def remove(self, tip: ShownTip | None) -> None:
        if tip:
            self.select(None)
            # A planned tip leaves a mark behind, or an automatic tip would take its place.
            gap = [(tip.key, (*tip.mark[:2], "remove"))] * (tip.mark[2] == "plan")
            self._exchange("Remove a tip", tip, *gap)

    def free_faces_after(self, result: ShownSlice, hit: Hit, ray: Ray) -> Sequence[tuple[Triple, float]]:
        """The body's marks without those that the ray hits, or else with a new one. It may be slow."""
        marks, on_plate = hit.placed.part.free_faces, ray.before(result.stack.transform)
        kept = [
            mark
            for mark, patch in zip(marks, faces_kept_free(hit.placed), strict=True)
            if not (abs(on_plate.crossings(patch)[0] - hit.distance) < _SAME_PLACE_MM).any()
        ]
        if len(kept) < len(marks):
            return kept
        # A patch is made of whole triangles, so one of large triangles would be ragged.
        corners = hit.mesh.vertices[hit.mesh.faces[hit.face]] @ hit.to_layers[:3, :3].T
        radius = self.radius if np.ptp(corners, axis=0).max() < self.radius else 0.0
        marks = (*marks, (in_file(result.sliced, hit.placed, ray.at(hit.distance)), radius))
        # The patch is cached from now on, so the window's thread need not find it.
        faces_kept_free(replace(hit.placed, part=replace(hit.placed.part, free_faces=marks)))
        return marks

    def keep_free(self, hit: Hit, marks: Sequence[tuple[Triple, float]]) -> None:
        was = hit.placed.part.free_faces
        label = "Keep a face free" if len(marks) > len(was) else "Allow supports on a face"
        for part in self._edit.project.bodies:
            if part.key == hit.placed.part.key:
                # The part may have gained or lost other marks since it was drawn.
                kept = (one for one in part.free_faces if one in marks or one not in was)
                new = (one for one in marks if one not in was)
                self._edit.place(label, replace(part, free_faces=(*kept, *new)))

    def support(self, row: int | None) -> None:
        """Puts a tip under the problem in that row."""
        result, table = self._slicing.result, self._problems.table
        if not (result and table and row is not None and "support" in self._problems.cures_of(row)):
            return
        x, y, z = table.places[row]
        layer = result.stack[int(table.worsts[row])]
        # The surface lies between the layer's cut and the cut of the one below.
        ray = Ray(np.array([x, y, z - layer.thickness]), np.array([0.0, 0, 1]))

        def is_near(points: Array) -> np.ndarray:
            return points[:, 2] <= z

        hit = next((one for one in hits_along(ray, result, is_near) if not one.placed.part.negative), None)
        # No mesh has the walls that hollowing or an offset makes.
        point = ray.at(hit.distance if hit else layer.thickness / 2)
        body = hit.placed if hit else bodies_at(result.sliced, point)[0]
        mark = in_file(result.sliced, body, point), self.diameter, "add"
        self._exchange("Add a tip", None, (body.part.key, mark))

    def clear(self) -> None:
        def cleared(project: SavedProject) -> SavedProject:
            project = project.with_parts(*(replace(one, tips=(), free_faces=()) for one in project.bodies))
            return project.with_settings(tips=())

        self.select(None)
        self._edit.change("Clear the edits of supports", None, cleared)

    def _replace_tip(
        self, label: str, tip: ShownTip, key: int, point: Triple, diameter: float, gesture: Hashable = None
    ) -> None:
        mark = point, diameter, "add" if tip.is_automatic or key != tip.key else tip.mark[2]
        self.selected = ShownTip(tip.point, key, mark)
        self._exchange(label, tip, (key, mark), gesture=gesture)

    def _exchange(
        self, label: str, old: ShownTip | None, *new: tuple[int, Mark], gesture: Hashable = None
    ) -> None:
        """Takes a tip away, and gives marks to the bodies with these keys."""

        def changed(project: SavedProject) -> SavedProject:
            if project.kit:
                raise InputError("A kit has no supports. Choose Make no kit to edit them.")
            marks = {part.key: list(part.tips) for part in project.parts}
            if old and old.of_plate:
                kept = [one for one in project.plate_settings.tips if one != old.of_plate]
                project = project.with_settings(tips=kept)
            elif old and old.is_automatic:
                marks.get(old.key, []).append(old.mark)
            elif old and old.mark in marks.get(old.key, ()):
                marks[old.key].remove(old.mark)
            elif old:
                # It was edited away since it was drawn.
                return project
            for key, mark in new:
                marks.get(key, []).append(mark)
            parts = (replace(part, tips=tuple(dict.fromkeys(marks[part.key]))) for part in project.parts)
            return replace(project, parts=tuple(parts))

        self._edit.change(label, gesture, changed)

    def _find_selected(self) -> None:
        """Each slice makes its tips anew, so the selected one is known by its place."""
        if (old := self.selected) and not self._slicing.stale:
            own = (one for one in self.tips if one.key == old.key)
            self.selected = next(
                (one for one in own if math.dist(one.mark[0], old.mark[0]) < _SAME_PLACE_MM), None
            )

    def _follow_result(self) -> None:
        self._find_selected()
        if not self._has_warned and (result := self._slicing.result) and result.stack.supports:
            self._has_warned = True
            self._notices.show("untried supports", Notice("info", UNTRIED, until="edit", is_aside=True))

    def _offer_printer(self) -> Offer | None:
        return None if self._edit.project.printer else ("Choose one", self.go_to_printer)

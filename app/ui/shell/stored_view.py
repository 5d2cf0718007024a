"""Puts the cameras, the slider and the display switches into a project's `View`, and back."""

from dataclasses import asdict, fields

from msgspec import structs

from app.document.base.events import Change
from app.document.document import Document
from app.plate.part import Part
from app.plate.view import Orbit, Plan, Section, View
from app.ui.views.split_view import SplitView
from viewer.geometry.cameras import OrbitCamera, PlanCamera
from viewer.geometry.section import SectionPlane
from viewer.scene import Display


class StoredView:
    """Must be made after the views, or their framing of a new result would undo the stored cameras."""

    def __init__(self, document: Document, views: SplitView) -> None:
        self._document, self._views = document, views
        self._awaited = View()
        self._openings: set[int] = set()
        document.events.listen(Change.RESULT, self._aim)

    def current(self) -> View:
        document, model = self._document, self._views.model
        keys = [part.key for part in document.project.parts]
        selected = next(reversed(document.edit.selection), None)
        view = structs.replace(
            self._awaited if self._is_awaited else View(),
            one_layer=document.cursor.one_layer,
            display=asdict(document.view.display),
            selected=keys.index(selected) if selected in keys else None,
            least_area=document.problems.least_area,
            spread=document.kit_selection.spread,
        )
        if document.result is None:
            return view
        return structs.replace(
            view,
            orbit=Orbit(**asdict(model.camera)),
            plan=Plan(**asdict(self._views.layer.camera)),
            section=Section(**asdict(model.section_plane)),
            handles=document.cursor.heights,
        )

    def show(self, view: View) -> None:
        """Applies the view. Its cameras and slider are applied later, once there are layers."""
        document, parts = self._document, self._document.project.parts
        self._awaited, self._openings = view, {part.opening for part in parts}
        known = {one.name for one in fields(Display)}
        document.view.set_display(**{name: shown for name, shown in view.display.items() if name in known})
        document.cursor.set_one_layer(view.one_layer)
        document.kit_selection.explode(view.spread if document.project.kit else 0)
        if view.least_area is not None:
            document.problems.fold_below(view.least_area)
        selected = dict[int | None, Part](enumerate(parts)).get(view.selected)
        if selected and selected in document.project.listed:
            document.transform.select([selected.key])

    @property
    def _is_awaited(self) -> bool:
        return any(part.opening in self._openings for part in self._document.project.parts)

    def _aim(self) -> None:
        if self._document.result is None or not self._is_awaited:
            return
        view, self._openings = self._awaited, set()
        if view.orbit:
            self._views.model.move_camera(OrbitCamera(**structs.asdict(view.orbit)))
        if view.plan:
            self._views.layer.move_camera(PlanCamera(**structs.asdict(view.plan)))
        if view.section:
            self._views.model.move_section(SectionPlane(**structs.asdict(view.section)))
        if view.handles:
            self._document.cursor.go_to_heights(*view.handles)

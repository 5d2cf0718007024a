"""The changes that a user can make to the project, each one a step of undo."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.document.base.notices import Notice, Notices
from app.document.edits.defaults import after_change, cleared, displacing, for_opened_project
from app.document.edits.files import Files
from app.document.edits.history import History
from app.document.edits.offers import Offers
from app.plate.following import Follower
from app.plate.kit_options import automatic_pins
from app.plate.layer_heights import LayerHeights
from app.plate.loaded_file import LoadedFile
from app.plate.model import require_plate
from app.plate.part import Part
from app.plate.project import Defaults, Project
from app.plate.settings import Checks
from app.readers.model_file import may_have_plates
from gpu_pipeline import InputError, Settings

# Removed models stay in memory for undo, up to this many triangles.
_MOST_TRIANGLES_KEPT = 5_000_000


class Editor:
    def __init__(
        self, project: Project, files: Files, notices: Notices, on_change: Callable[[], None]
    ) -> None:
        self._files, self._notices, self._on_change = files, notices, on_change
        self.history = History(project)
        self._offers = Offers(files, notices, self._use_heights, self.change_part)
        self._keys = count()
        self._listed: list[int] = []
        self.selected_key: int | None = None
        self.preview: Project | None = None
        """The project during a drag. It is no step yet, and any other change ends it."""
        self.previewed_key: int | None = None
        self.refreshes = 0
        self.project_path: Path | None = None
        """Of the work's own file, once it has one."""

    @property
    def project(self) -> Project:
        return self.preview or self.history.current

    @property
    def selected(self) -> Part | None:
        return next((part for part in self.project.listed if part.key == self.selected_key), None)

    def open(
        self,
        paths: Sequence[Path | None],
        *,
        add: bool = False,
        placement: Mapping[str, Any] = {},
        plate: int | None = None,
    ) -> None:
        """Replaces the models, unless it is to `add`. None is the sample, which gives way to any file.

        `placement` holds fields of `Part`. A project opens at `plate`, or else at its first.
        """

        def arrived(read: list[Path | None]) -> None:
            start = self._ready_to_add() if add else cleared(self.project)
            openings = [self._new_parts(path, placement) for path in read]
            plates = {part.opening: start.plates.get(part.opening) for part in start.parts}
            projects = [path for path in read if path and may_have_plates(path)] or read
            for first, *_ in openings:
                plates[first.opening] = self._first_plate(first, plate if first.path in projects else None)
            parts = (*start.parts, *chain(*openings))
            self._step("Add" if add else "Open", replace(start, parts=parts, plates=plates))
            for first, *_ in openings:
                self._offers.of_heights(first.path, self.project)
                if not placement.keys() & {"units", "scale"}:
                    self._offers.of_units(first)

        if paths:
            self._files.read([path and path.absolute() for path in paths], arrived, supersede=not add)

    def start_from(self, project: Project) -> None:
        """With nothing to undo. Its files must be loaded."""
        taken = [number for part in project.parts for number in (part.key, part.opening)]
        self._keys = count(max([next(self._keys), *taken]) + 1)
        self.history.start_from(project)
        self._listed = []
        self.refresh()

    def open_project(self, project: Project) -> None:
        """As `start_from`. The adapter is the machine's, and stays unless the project names one."""
        settings = replace(
            project.settings, adapter=project.settings.adapter or self.project.settings.adapter
        )
        self.start_from(replace(project, settings=settings, defaults=for_opened_project(self.project)))

    def set_defaults(self, defaults: Defaults) -> None:
        """In every step of undo."""
        self.history.rewrite(lambda project: replace(project, defaults=defaults))
        self.preview = self.preview and replace(self.preview, defaults=defaults)

    def new_key(self) -> int:
        return next(self._keys)

    def add_parts(self, other: Project) -> None:
        """Those of another project, whose keys are new and whose files are loaded."""
        start = self._ready_to_add()
        parts, plates = (*start.parts, *other.parts), {**start.plates, **other.plates}
        self._step("Add", replace(start, parts=parts, plates=plates))

    def choose_plate(self, opening: int, plate: int | None) -> None:
        self._record("Change plate", plates={**self.project.plates, opening: plate})
        for path in {part.path for part in self.project.parts if part.opening == opening and part.path}:
            if (stored := self._files.loaded[path].model.layer_heights) and stored.objects:
                self._offers.of_heights(path, self.project)

    def follow_file(self, path: Path | None, old: LoadedFile, new: LoadedFile) -> None:
        """No step of undo may be left with an object that the file no longer has."""
        self.history.rewrite(Follower(path, old, new, self._keys))
        if new.model.layer_heights != old.model.layer_heights:
            self._offers.of_heights(path, self.project)

    def change_part(self, key: int, **fields: Any) -> None:
        part = next(part for part in self.project.parts if part.key == key)
        if fields.keys() & {"units", "scale"}:
            self._notices.dismiss(("units", key))
        self._change(fields, lambda: {"parts": self._with(replace(part, **fields))}, key)

    def place(self, label: str, *parts: Part) -> None:
        """Puts each in the place of the part with its key."""
        self._record(label, parts=self._with(*parts))

    def type_part(self, label: str, key: int, changed: Callable[[], Part]) -> None:
        """As `place`, for a number that may be refused. The steps of one box undo as one."""
        if label == "Scale":
            self._notices.dismiss(("units", key))
        self.change_project(label, (key, label), lambda: {"parts": self._with(changed())})

    def show_preview(self, part: Part) -> None:
        self.preview, self.previewed_key = replace(self.project, parts=self._with(part)), part.key
        self._on_change()

    def end_preview(self, label: str | None) -> None:
        """Makes it a step with this label, or with None drops it."""
        if self.preview is None:
            return
        if label and self.preview != self.history.current:
            self.history.record(label, self.preview)
        self.refresh()

    def add_part(self, label: str, like: Part, after: int | None = None) -> None:
        """With a key of its own. One that comes `after` another belongs to the same opening."""
        parts, key = self.project.parts, next(self._keys)
        source = (like.path, like.shape, like.object_name)
        copies = [part.copy for part in parts if (part.path, part.shape, part.object_name) == source]
        opening = key if after is None else like.opening
        new = replace(like, key=key, opening=opening, copy=max(copies, default=0) + 1)
        at = max((number for number, part in enumerate(parts) if part.opening == opening), default=len(parts))
        self._record(label, parts=(*parts[: at + 1], new, *parts[at + 1 :]))

    def move_parts(self, label: str, shifts: Mapping[int, NDArray[np.float64]]) -> None:
        def moved(part: Part) -> Part:
            x, y, z = np.add(part.position, shifts.get(part.key, 0)).tolist()
            return replace(part, position=(x, y, z))

        self._record(label, parts=tuple(map(moved, self.project.parts)))

    def fill_holes(self) -> None:
        """Of every model that is shown."""
        shown = {part.key for part in self.project.shown}
        parts = (replace(part, fill_holes=True) if part.key in shown else part for part in self.project.parts)
        self._record("Fill holes", parts=tuple(parts))

    def remove_part(self, key: int) -> None:
        """The last model takes its settings along, unless they are those of a project."""
        parts = tuple(part for part in self.project.parts if part.key != key)
        self._step(
            "Remove",
            replace(self.project, parts=parts) if parts or self.project_path else cleared(self.project),
        )

    def change_settings(self, **fields: Any) -> None:
        self._change(fields, lambda: {"settings": replace(self.project.settings, **fields)})

    def change_checks(self, **fields: Any) -> None:
        self._change(fields, lambda: {"checks": self.project.checks.changed(**fields)})

    def change_project(self, label: str, gesture: Hashable, changed: Callable[[], dict[str, Any]]) -> None:
        """`changed` gives fields of `Project`, or refuses."""
        self._notices.dismiss("value")
        try:
            replacement = changed()
        except InputError as error:
            self._notices.error("value", str(error))
            self._on_change()
            return
        self._record(label, gesture, **replacement)

    def restore_defaults(self) -> None:
        self._record("Restore the defaults", settings=Settings(), checks=Checks(), printer=None, kit=None)

    def undo(self) -> None:
        if self.preview is None:
            self.history.undo()
        self.refresh()

    def redo(self) -> None:
        self.history.redo()
        self.refresh()

    def refresh(self) -> None:
        """After any change to the project or to its files."""
        self.preview = self.previewed_key = None
        self.refreshes += 1
        self._keep_a_part_selected()
        self._offers.withdraw_for_removed_parts(self.project)
        self._release_unreachable_files()
        self._on_change()

    def _ready_to_add(self) -> Project:
        """The sample gives way. If nothing else is open, what is added begins another piece of work."""
        kept = tuple(part for part in self.project.parts if not part.is_sample)
        if kept:
            return replace(self.project, parts=kept)
        if self.project_path is None:
            return cleared(self.project)
        return replace(self.project, parts=(), kit=self.project.kit and automatic_pins(self.project.kit))

    def _new_parts(self, path: Path | None, placement: Mapping[str, Any]) -> list[Part]:
        """One for each object of the file."""
        file, opening = self._files.loaded[path], next(self._keys)
        keys = chain([opening], self._keys)
        like = Part(opening, path, opening=opening, **placement)
        if like.units != "mm" and file.model.declares_units:
            text = f"{like.name} declares its own unit, so --units {like.units} was ignored for it."
            self._notices.show(("units", like.key), Notice("warning", text))
            like = replace(like, units="mm")
        return [
            replace(like, key=next(keys), object_name=one.name, plate=one.plate)
            for one in file.objects.values()
        ]

    def _first_plate(self, part: Part, wanted: int | None) -> int | None:
        file = self._files.of(part)
        try:
            if wanted is not None:
                require_plate(wanted, len(file.model.plates), file.occupied_plates)
                return wanted
        except InputError as error:
            self._notices.error("open", f"{part.file_name}: {error}")
        return next(iter(file.occupied_plates), None)

    def _use_heights(self, heights: LayerHeights) -> None:
        before = self.project
        self.change_settings(boundaries=None, **heights.fields)
        self.history.end_gesture()
        self.history.current = displacing(before, self.history.current, heights.fields)

    def _change(
        self, fields: Mapping[str, Any], changed: Callable[[], dict[str, Any]], owner: Hashable = None
    ) -> None:
        is_number = all(isinstance(value, float | tuple) for value in fields.values())
        label = "Change " + (next(iter(fields)).replace("_", " ") if len(fields) == 1 else "settings")
        self.change_project(label, (owner, *fields) if is_number else None, changed)

    def _with(self, *parts: Part) -> tuple[Part, ...]:
        by_key = {part.key: part for part in parts}
        return tuple(by_key.get(one.key, one) for one in self.project.parts)

    def _record(self, label: str, gesture: Hashable = None, **fields: Any) -> None:
        self._step(label, after_change(self.project, replace(self.project, **fields)), gesture)

    def _step(self, label: str, project: Project, gesture: Hashable = None) -> None:
        if project != self.project:
            self.history.record(label, project, gesture)
            self.refresh()

    def _keep_a_part_selected(self) -> None:
        """A new one, or else the one that has taken the selected one's place in the list."""
        before, self._listed = self._listed, [part.key for part in self.project.listed]
        known = set(before)
        if new := [key for key in self._listed if key not in known]:
            self.selected_key = new[0]
        elif self.selected is None and self._listed and self.selected_key in before:
            self.selected_key = self._listed[min(before.index(self.selected_key), len(self._listed) - 1)]

    def _release_unreachable_files(self) -> None:
        paths = {part.path for part in self.project.parts}
        while True:
            parts = (part for project in self.history.projects() for part in project.parts)
            reachable = {part.path for part in parts if not part.shape}
            kept = sum(self._files.loaded[path].triangles for path in reachable - paths)
            if kept <= _MOST_TRIANGLES_KEPT or not self.history.forget_oldest():
                break
        self._files.keep_only(reachable)

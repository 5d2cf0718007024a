"""The changes that a user can make to the project, each one a step of undo."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.document.files import Files
from app.document.history import History
from app.document.notices import Notice, Notices
from app.document.project import Checks, Part, Project
from app.wording import UNIT_NAMES
from gpu_pipeline import InputError, Settings

# Removed models stay in memory for undo, up to this many triangles.
_MOST_TRIANGLES_KEPT = 5_000_000


class Editor:
    def __init__(
        self, project: Project, files: Files, notices: Notices, on_change: Callable[[], None]
    ) -> None:
        self._files, self._notices, self._on_change = files, notices, on_change
        self.history = History(project)
        self._keys = count()
        self._listed: list[int] = []
        self.selected_key: int | None = None

    @property
    def project(self) -> Project:
        return self.history.current

    @property
    def selected(self) -> Part | None:
        return next((part for part in self.project.parts if part.key == self.selected_key), None)

    def open(
        self, paths: Sequence[Path | None], *, add: bool = False, placement: Mapping[str, Any] = {}
    ) -> None:
        """Replaces the models, unless it is to `add`. None is the sample, which gives way to any file.

        `placement` holds fields of `Part`.
        """

        def arrived(read: list[Path | None]) -> None:
            kept = [part for part in self.project.parts if add and part.path]
            new = [self._new_part(path, placement) for path in read]
            self._record("Add" if add else "Open", parts=(*kept, *new))
            if not placement:
                for part in new:
                    self._offer_units(part)

        if paths:
            self._files.read([path and path.absolute() for path in paths], arrived, supersede=not add)

    def change_part(self, key: int, **fields: Any) -> None:
        def changed() -> dict[str, Any]:
            return {
                "parts": tuple(
                    replace(one, **fields) if one.key == key else one for one in self.project.parts
                )
            }

        if fields.keys() & {"units", "scale"}:
            self._notices.dismiss(("units", key))
        self._change(fields, changed, key)

    def move_parts(self, label: str, shifts: Mapping[int, NDArray[np.float64]]) -> None:
        def moved(part: Part) -> Part:
            x, y, z = np.add(part.position, shifts.get(part.key, 0)).tolist()
            return replace(part, position=(x, y, z))

        self._record(label, parts=tuple(map(moved, self.project.parts)))

    def remove_part(self, key: int) -> None:
        self._record("Remove", parts=tuple(part for part in self.project.parts if part.key != key))

    def change_settings(self, **fields: Any) -> None:
        self._change(fields, lambda: {"settings": replace(self.project.settings, **fields)})

    def change_checks(self, **fields: Any) -> None:
        self._change(fields, lambda: {"checks": self.project.checks.changed(**fields)})

    def restore_defaults(self) -> None:
        self._record("Restore the defaults", settings=Settings(), checks=Checks())

    def undo(self) -> None:
        self.history.undo()
        self._changed()

    def redo(self) -> None:
        self.history.redo()
        self._changed()

    def _new_part(self, path: Path | None, placement: Mapping[str, Any]) -> Part:
        part = Part(next(self._keys), path, **placement)
        if part.units != "mm" and self._files.loaded[path].model.declares_units:
            text = f"{part.name} declares its own unit, so --units {part.units} was ignored for it."
            self._notices.show(("units", part.key), Notice("warning", text))
            return replace(part, units="mm")
        return part

    def _offer_units(self, part: Part) -> None:
        file = self._files.loaded[part.path]
        if units := file.model.likely_units:
            longest = (file.bounds[1] - file.bounds[0]).max()
            text = f"{part.name} is only {longest:.3g} mm across. It may be in {UNIT_NAMES[units]}."
            offer = (f"Convert from {UNIT_NAMES[units]}", lambda: self.change_part(part.key, units=units))
            self._notices.show(("units", part.key), Notice("info", text, offer))

    def _change(
        self, fields: Mapping[str, Any], changed: Callable[[], dict[str, Any]], owner: Hashable = None
    ) -> None:
        self._notices.dismiss("value")
        try:
            replacement = changed()
        except InputError as error:
            self._notices.error("value", str(error))
            self._on_change()
            return
        is_number = all(isinstance(value, float | tuple) for value in fields.values())
        label = "Change " + (next(iter(fields)).replace("_", " ") if len(fields) == 1 else "settings")
        self._record(label, (owner, *fields) if is_number else None, **replacement)

    def _record(self, label: str, gesture: Hashable = None, **fields: Any) -> None:
        project = replace(self.project, **fields)
        if project != self.project:
            self.history.record(label, project, gesture)
            self._changed()

    def _changed(self) -> None:
        self._keep_a_part_selected()
        self._dismiss_notices_of_removed_parts()
        self._release_unreachable_files()
        self._on_change()

    def _keep_a_part_selected(self) -> None:
        """A new one, or else the one that has taken the selected one's place in the list."""
        before, self._listed = self._listed, [part.key for part in self.project.parts]
        if new := [key for key in self._listed if key not in before]:
            self.selected_key = new[0]
        elif self.selected is None and self._listed and self.selected_key in before:
            self.selected_key = self._listed[min(before.index(self.selected_key), len(self._listed) - 1)]

    def _dismiss_notices_of_removed_parts(self) -> None:
        paths = {part.path for part in self.project.parts}
        for key, _ in self._notices:
            match key:
                case ("file", path) if path not in paths:
                    self._notices.dismiss(key)
                case ("units", part_key) if part_key not in self._listed:
                    self._notices.dismiss(key)

    def _release_unreachable_files(self) -> None:
        paths = {part.path for part in self.project.parts}
        while True:
            reachable = {part.path for project in self.history.projects() for part in project.parts}
            kept = sum(self._files.loaded[path].triangles for path in reachable - paths)
            if kept <= _MOST_TRIANGLES_KEPT or not self.history.forget_oldest():
                break
        self._files.keep_only(reachable)

"""The changes that a user can make to the project, each one a step of undo."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from app.document.base.notices import Notices
from app.document.edits.defaults import (
    after_change,
    cleared,
    displacing,
    for_opened_print,
    for_opened_project,
)
from app.document.edits.files import Files
from app.document.edits.history import History
from app.document.edits.offers import Offers
from app.plate.following import Follower, rises_onto_bed
from app.plate.kit_options import automatic_pins
from app.plate.layer_heights import LayerHeights
from app.plate.loaded_file import LoadedFile
from app.plate.model import is_3mf, require_plate
from app.plate.opened_print import require_as_stored
from app.plate.part import Part, Triple
from app.plate.project import Defaults, SavedProject
from app.plate.selection import with_placed
from app.plate.settings import Checks
from app.projects.merging import as_opened
from gpu_pipeline import InputError, Settings

# Removed models stay in memory for undo, up to this many triangles.
_MOST_TRIANGLES_KEPT = 5_000_000


class Editor:
    def __init__(
        self, project: SavedProject, files: Files, notices: Notices, on_change: Callable[[], None]
    ) -> None:
        self._files, self._notices, self._on_change = files, notices, on_change
        self.history = History(project)
        self._offers = Offers(notices, self._use_heights, self.change_part, self.change, self.new_key)
        self._keys = count()
        self._before_lift: dict[tuple[int, Triple], Triple] = {}
        """By key and position: where a body was before it alone was lifted onto the bed."""
        self.selection: tuple[int, ...] = ()
        """The keys of the selected parts. The last is the one whose numbers are shown."""
        self.holds_selection = False
        """Whether they have their gizmo, and follow a drag."""
        self.preview: SavedProject | None = None
        """The project during a drag. It is no step yet, and any other change ends it."""
        self.previewed_keys: frozenset[int] = frozenset()
        self.refreshes = 0
        files.on_replace, files.on_reload = self._follow_file, self.refresh
        self.project_path: Path | None = None
        """Of the work's own file, once it has one."""

    @property
    def project(self) -> SavedProject:
        return self.preview or self.history.current

    @property
    def selected(self) -> Part | None:
        """The part that a command is for: the last that was selected, or else a body that is alone."""
        if parts := self.selected_parts:
            return parts[-1]
        bodies = [part for part in self.project.listed if not part.negative]
        return bodies[0] if len(bodies) == 1 else None

    @property
    def selected_parts(self) -> list[Part]:
        listed = {part.key: part for part in self.project.listed}
        return [listed[key] for key in self.selection if key in listed]

    def select(self, keys: Collection[int], *, hold: bool) -> None:
        listed = set() if self.project.print_file else {part.key for part in self.project.listed}
        self.selection = tuple(key for key in dict.fromkeys(keys) if key in listed)
        self.holds_selection = hold and bool(self.selection)

    def keys_with(self, key: int) -> tuple[int, ...]:
        """What is done to one selected part is done to them all."""
        return self.selection if key in self.selection else (key,)

    def open(
        self,
        paths: Sequence[Path | None],
        *,
        add: bool = False,
        placement: Mapping[str, Any] = {},
        plate: int | None = None,
    ) -> None:
        """Replaces the models, unless it is to `add`. None is the sample, which gives way to any file.

        `placement` may hold `units`, `scale` and `fill_holes`. A slicer's project opens at `plate`, or else
        at its first.
        """

        def arrived(read: list[Path | None]) -> bool:
            projects = [path for path in read if path and is_3mf(path)] or read
            opened = [self._opened(path, placement, plate if path in projects else None) for path in read]
            start = self._ready_to_add() if add else cleared(self.project)
            if not self._add("Add" if add else "Open", start, opened):
                return False
            for first, *_ in (one.parts for one in opened):
                self._offers.of_heights(first.path, self.project)
                if not placement.keys() & {"units", "scale"}:
                    self._offers.of_units(first, self.project)
            self._offers.of_up_axis([part for one in opened for part in one.parts], self.project)
            return True

        if paths:
            self._files.read([path and path.absolute() for path in paths], arrived, supersede=not add)

    def start_from(self, project: SavedProject) -> None:
        """Makes it the project, with nothing to undo. Its files must be loaded."""
        self._keys = count(max(next(self._keys), project.key_counter()()))
        self.history.start_from(project.with_fixed_bed().settled())
        self.selection = ()
        self.refresh()

    def open_project(self, project: SavedProject) -> None:
        """As `start_from`. The adapter is the machine's, and stays unless the project names one."""
        adapter = project.plate_settings.adapter or self.project.plate_settings.adapter
        project = project.with_plate_settings(replace(project.plate_settings, adapter=adapter))
        self.start_from(replace(project, defaults=for_opened_project(self.project)))

    def set_defaults(self, defaults: Defaults) -> None:
        """Sets them in every step of undo, without adding one."""
        self.history.rewrite(lambda project: replace(project, defaults=defaults))
        self.preview = self.preview and replace(self.preview, defaults=defaults)

    def new_key(self) -> int:
        return next(self._keys)

    def add_parts(self, other: SavedProject) -> None:
        """Adds the parts of another project, whose keys are new and whose files are loaded."""
        self._add("Add", self._ready_to_add(), [other])

    def set_repair(self, repair: bool) -> None:
        """The switch is no step of undo, since it reads the files again."""
        self._files.repair = repair
        self._files.reload(self.project)
        self._on_change()

    def choose_plate(self, opening: int, plate: int | None) -> None:
        self._record("Change plate", replace(self.project, plates={**self.project.plates, opening: plate}))
        for path in {part.path for part in self.project.parts if part.opening == opening and part.path}:
            if (stored := self._files.loaded[path].model.layer_heights) and stored.objects:
                self._offers.of_heights(path, self.project)

    def _follow_file(self, path: Path | None, old: LoadedFile, new: LoadedFile) -> None:
        """No step of undo may be left with an object that the file no longer has."""
        self.history.rewrite(follower := Follower(path, old, new, self._keys))
        self._notices.warn("lifted", [one.text for one in follower.remarks], "edit")
        if new.model.layer_heights != old.model.layer_heights:
            self._offers.of_heights(path, self.project)

    def change_part(self, key: int, **fields: Any) -> None:
        self.change_parts([key], **fields)

    def change_parts(self, keys: Collection[int], **fields: Any) -> None:
        parts = [part for part in self.project.parts if part.key in keys]

        def changed(project: SavedProject) -> SavedProject:
            new = [replace(part, **fields) for part in parts]
            if fields.get("negative") and not all(part.negative for part in parts):
                # They neither hold the bed down any more, nor need the lift that they had as bodies.
                lifts = self._before_lift
                new = [replace(one, position=lifts.get((one.key, one.position), one.position)) for one in new]
                return with_placed(project.with_loose_bed(), *new)
            after = with_placed(project, *new)
            rises = rises_onto_bed(project, after) if "units" in fields else {}
            # Where all would move, the bed moves instead.
            is_all = rises.keys() >= set(after.bodies)
            return with_placed(project.with_loose_bed(), *new) if rises and is_all else after.raised(rises)

        self._change_fields(fields, changed, tuple(keys))

    def place(self, label: str, *parts: Part) -> None:
        """Puts each in the place of the part with its key."""
        self._record(label, with_placed(self.project, *parts))

    def show_preview(self, project: SavedProject, moving: frozenset[int]) -> None:
        self.preview, self.previewed_keys = project, moving
        self._on_change()

    def end_preview(self, label: str | None) -> None:
        """Makes it a step with this label, or with None drops it."""
        if self.preview is None:
            return
        if label and self.preview != self.history.current:
            self.history.record(label, self.preview.settled())
        self.refresh()

    def fill_holes(self) -> None:
        """Fills the holes of every model that is shown."""
        self.place("Fill holes", *(replace(part, fill_holes=True) for part in self.project.shown))

    def remove_part(self, key: int) -> None:
        """Removes the rest of the selection too. Outside a project, the last model's settings go with it."""
        keys = self.keys_with(key)
        project = self.project.without_parts(part for part in self.project.parts if part.key in keys)
        self._step("Remove", project if project.parts or self.project_path else cleared(self.project))

    def change_settings(self, **fields: Any) -> None:
        self._change_fields(
            fields, lambda project: project.with_plate_settings(replace(project.plate_settings, **fields))
        )

    def change_checks(self, **fields: Any) -> None:
        self._change_fields(fields, lambda project: replace(project, checks=project.checks.changed(**fields)))

    def change(self, label: str, gesture: Hashable, changed: Callable[[SavedProject], SavedProject]) -> None:
        """`changed` may refuse with an InputError, which is shown."""
        self._notices.dismiss("value")
        try:
            project = changed(self.project)
        except InputError as error:
            self._notices.error("value", str(error), "edit")
            self._on_change()
            return
        self._record(label, project, gesture)

    def restore_defaults(self) -> None:
        project = self.project.with_plate_settings(Settings()).with_kit(None)
        self._record("Restore the defaults", replace(project, checks=Checks(), printer=None))

    def undo(self) -> None:
        if self.preview is None:
            self.history.undo()
        self.refresh()

    def redo(self) -> None:
        self.history.redo()
        self.refresh()

    def refresh(self) -> None:
        """After any change to the project or to its files."""
        self.preview, self.previewed_keys = None, frozenset()
        self.refreshes += 1
        self.select(self.selection, hold=self.holds_selection)
        self._offers.withdraw_outdated(self.project)
        self._release_unreachable_files()
        self._on_change()

    def _ready_to_add(self) -> SavedProject:
        """The sample gives way. If nothing else is open, what is added begins another piece of work."""
        kept = self.project.without_parts(part for part in self.project.parts if part.is_sample)
        if kept.parts:
            return kept
        if self.project_path is None:
            return cleared(self.project)
        return kept.with_kit(kept.kit and automatic_pins(kept.kit))

    def _add(self, label: str, start: SavedProject, others: Sequence[SavedProject]) -> bool:
        """False if they are refused."""
        project, self.selection = start.with_added(*others), ()
        if project.print_file:
            project = for_opened_print(self.project, project)
        self._note_lift([part for other in others for part in other.parts], project)
        if not self._step(label, replace(project, remarks=start.remarks, superseded=())):
            return False
        remarks = project.remarks[len(start.remarks) :]
        self._notices.warn("lifted", [one.text for one in remarks if one.kind == "lifted"], "edit")
        return True

    def _opened(self, path: Path | None, placement: Mapping[str, Any], plate: int | None) -> SavedProject:
        """A project of one file, with new keys."""
        units = placement.get("units", "mm")
        project = SavedProject.of_file(path, self._files.loaded[path], units).renumbered(self.new_key)
        project = as_opened(project, placement.get("scale", 1.0), placement.get("fill_holes", False))
        if (first := project.parts[0]).units != units:
            text = f"{first.file_name} declares its own unit, so --units {units} was ignored for it."
            self._notices.warn(("units", first.key), [text])
        return replace(project, plates={first.opening: self._first_plate(first, plate)})

    def _first_plate(self, part: Part, wanted: int | None) -> int | None:
        file = self._files.loaded[part.path]
        if wanted == 0:
            return None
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

    def _change_fields(
        self,
        fields: Mapping[str, Any],
        changed: Callable[[SavedProject], SavedProject],
        owner: Hashable = None,
    ) -> None:
        is_number = all(isinstance(value, float | tuple) for value in fields.values())
        label = "Change " + (
            next(iter(fields)).replace("_", " ").replace("kinds", "checks")
            if len(fields) == 1
            else "settings"
        )
        self.change(label, (owner, *fields) if is_number else None, changed)

    def _record(self, label: str, project: SavedProject, gesture: Hashable = None) -> None:
        self._step(label, after_change(self.project, project), gesture)

    def _step(self, label: str, project: SavedProject, gesture: Hashable = None) -> bool:
        """False if it is refused, as all that would change a printer file is."""
        asked, project = project.parts, project.with_fixed_bed().settled()
        try:
            require_as_stored(project)
        except InputError as error:
            self._notices.error("value", str(error), "edit")
            self.refresh()
            return False
        self._note_lift(asked, project)
        if project != self.project:
            self.history.record(label, project, gesture)
            self.refresh()
        return True

    def _note_lift(self, asked: Sequence[Part], project: SavedProject) -> None:
        now = {part.key: part.position for part in project.parts}
        if len(lifted := [part for part in asked if now[part.key] != part.position]) == 1:
            self._before_lift[lifted[0].key, now[lifted[0].key]] = lifted[0].position

    def _release_unreachable_files(self) -> None:
        paths = {part.path for part in self.project.parts}
        while True:
            parts = (part for project in self.history.projects() for part in project.parts)
            reachable = {part.path for part in parts if not part.shape}
            kept = sum(self._files.loaded[path].triangles for path in reachable - paths)
            if kept <= _MOST_TRIANGLES_KEPT or not self.history.forget_oldest():
                break
        self._files.keep_only(reachable)

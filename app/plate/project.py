"""What the user has set up: the unit of undo."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from app.plate.assembling import Assembler
from app.plate.drain_marks import with_marks
from app.plate.export_options import ExportChoices
from app.plate.kit_options import KitOptions
from app.plate.loaded_file import LoadedFile, shape_file, source_paths
from app.plate.model import Model, plates_warning, require_plate
from app.plate.part import Part, Placed
from app.plate.printer import Printer
from app.plate.settings import LIMITS, SETTINGS, Checks, every_check, overlaid

if TYPE_CHECKING:
    from app.plate.superseded import StoredFile
from app.plate.view import View
from gpu_pipeline import CancelToken, InputError, Settings


@dataclass(frozen=True)
class Defaults:
    """The user's own choices, where the open work has others. `defaults.py` has the rules."""

    before_project: Project | None = None
    """All of them, once the work is a project."""
    displaced: Mapping[str, Any] = field(default_factory=dict)
    """By name: the values of settings that a kit or a slicer's project has changed."""
    at_opening: Project | None = None
    """The settings and the kit that the models started with."""


@dataclass(frozen=True)
class Project:
    parts: tuple[Part, ...] = ()
    settings: Settings = field(default_factory=Settings)
    """Units and scale belong to each part, and are left at their defaults here."""
    checks: Checks = field(default_factory=Checks)
    plates: Mapping[int, int | None] = field(default_factory=dict)
    """By opening: the plate that is chosen, or None for all."""
    printer: Printer | None = None
    """With its exposure and lifts. It changes no layer, but for the traps that are filled."""
    kit: KitOptions | None = None
    """It changes no layer."""
    defaults: Defaults = field(default_factory=Defaults, compare=False, repr=False)
    """Never saved. They are here so that undo brings them back with the work that they belong to."""

    @property
    def listed(self) -> tuple[Part, ...]:
        """The parts on the chosen plates."""
        return tuple(part for part in self.parts if self.plates.get(part.opening) in (None, part.plate))

    @property
    def shown(self) -> tuple[Part, ...]:
        return tuple(part for part in self.listed if part.visible)

    @property
    def bodies(self) -> tuple[Part, ...]:
        return tuple(part for part in self.shown if not part.negative)


# Lists of heights fix every layer, and so exclude the others.
_FIXED_LAYERS = ("heights", "boundaries")
_VARIED_LAYERS = ("first_layer_height", "adaptive", "height_ranges")


@dataclass(frozen=True)
class Remark:
    """About a file that a project follows."""

    kind: Literal["newer", "older", "elsewhere", "kept", "replaced", "on_a_share", "unreadable"]
    path: Path
    text: str


@dataclass(frozen=True)
class SavedProject:
    project: Project = field(default_factory=Project)
    files: Mapping[Path | None, LoadedFile] = field(default_factory=dict)
    """By the parts' paths."""
    repair: bool = True
    export: ExportChoices | None = None
    view: View = field(default_factory=View)
    path: Path | None = None
    """Where it was read from."""
    remarks: tuple[Remark, ...] = ()
    superseded: tuple[StoredFile, ...] = ()
    """Stored meshes in whose place `files` has a changed file. They are what is written."""

    @property
    def parts(self) -> tuple[Part, ...]:
        return self.project.parts

    @property
    def settings(self) -> Settings:
        """With the parts' holes and cures, and the limits of the checks, but with no check switched on."""
        marked = with_marks(self.project.settings, self.placed)
        pixel = self.printer.pixel if self.printer else None
        return replace(marked, resin=self.printer is not None, pixel=pixel, **self.project.checks.limits)

    @property
    def printer(self) -> Printer | None:
        return self.project.printer

    @property
    def kit(self) -> KitOptions | None:
        return self.project.kit

    @property
    def placed(self) -> tuple[Placed, ...]:
        """The parts that are shown."""
        return tuple(Placed(part, self.file_of(part)) for part in self.project.shown)

    @property
    def sources(self) -> list[Path]:
        """The model files, followed or not."""
        return [*source_paths(self.files), *source_paths({one.path: one.file for one in self.superseded})]

    def file_of(self, part: Part) -> LoadedFile:
        return shape_file(part.shape) if part.shape else self.files[part.path]

    def with_parts(self, *changed: Part) -> SavedProject:
        """Each takes the place of the part with its key."""
        by_key = {part.key: part for part in changed}
        return self._with(parts=tuple(by_key.get(part.key, part) for part in self.parts))

    def with_settings(self, **given: Any) -> SavedProject:
        """Fields of `Settings`, other than the unit and the scale. `check` switches all checks on or off."""
        if unknown := given.keys() - {*SETTINGS, *LIMITS, "adapter", "check"}:
            raise InputError(f"A project has no setting {min(unknown)}.")
        kinds = self.project.checks.kinds
        if "check" in given:
            kinds = kinds | every_check(resin=self.printer is not None) if given["check"] else frozenset()
        checks = self.project.checks.changed(kinds, **{name: given[name] for name in LIMITS if name in given})
        own = {name: given[name] for name in (*SETTINGS, "adapter") if name in given}
        settings = self.project.settings
        if own.keys() & {*_FIXED_LAYERS, "layer_height", *_VARIED_LAYERS}:
            settings = replace(settings, **_defaults(_FIXED_LAYERS))
        if any(own.get(name) is not None for name in _FIXED_LAYERS):
            settings = replace(settings, **_defaults(_VARIED_LAYERS))
        return self._with(settings=overlaid(settings, own), checks=checks)

    def with_printer(self, printer: Printer | None) -> SavedProject:
        return self._with(printer=printer)

    def with_kit(self, kit: KitOptions | None) -> SavedProject:
        return self._with(kit=kit)

    def on_plate(self, plate: int | None) -> SavedProject:
        """Chooses this plate in each slicer's project that it holds. None keeps those that are chosen."""
        if plate is None:
            return self
        files = {part.opening: self.file_of(part) for part in self.parts}
        plated = {opening: file for opening, file in files.items() if file.model.plates}
        for file in plated.values():
            require_plate(plate, len(file.model.plates), file.occupied_plates)
        if not plated:
            require_plate(plate, 0)
        return self._with(plates={**self.project.plates, **dict.fromkeys(plated, plate)})

    def renumbered(self, new_key: Callable[[], int]) -> SavedProject:
        keys: dict[int, int] = defaultdict(new_key)
        saved = self.with_each_part(
            lambda part: replace(part, key=keys[part.key], opening=keys[part.opening])
        )
        return saved._with(plates={keys[old]: one for old, one in self.project.plates.items()})

    def with_each_part(self, change: Callable[[Part], Part]) -> SavedProject:
        """Also those that only a stored mesh has."""
        saved = self._with(parts=tuple(map(change, self.parts)))
        superseded = tuple(replace(one, parts=tuple(map(change, one.parts))) for one in self.superseded)
        return replace(saved, superseded=superseded)

    def with_stored_meshes(self) -> SavedProject:
        """As it is written: with no changed file in place of a stored mesh."""
        project, files = self.project, dict(self.files)
        for stored in self.superseded:
            project, file = stored.put_back(project)
            files |= file
        return replace(self, project=project, files=files, superseded=())

    def as_model(
        self, *, fill_holes: bool = False, turn_shells: bool = False, cancel: CancelToken | None = None
    ) -> Model:
        """The parts that are shown, in their places and in millimetres, as the window slices them."""
        saved = self.with_parts(*(replace(part, fill_holes=True) for part in self.parts if fill_holes))
        cancel = cancel or CancelToken()
        if turn_shells:
            # Shells are turned only in files that are repaired.
            saved = replace(
                saved, files={key: one.with_repair(True, cancel) for key, one in self.files.items()}
            )
        plate, assembler = saved.placed, Assembler()
        if not plate:
            raise InputError("There is nothing to slice: the project shows no model.")
        if turn_shells:
            assembler.suspect(plate)
        assembled = assembler.assemble(plate, "nonzero", cancel)
        warnings = (*(one.text for one in self.remarks), *_file_warnings(plate), *assembled.mending_notes)
        return _ProjectModel(self.path or Path("project"), assembled.solid, True, warnings, saved=saved)

    def _with(self, **fields: Any) -> SavedProject:
        return replace(self, project=replace(self.project, **fields))


@dataclass(frozen=True)
class _ProjectModel(Model):
    saved: SavedProject = field(default_factory=SavedProject, compare=False, repr=False)

    def mended(
        self, *, fill_holes: bool = True, turn_shells: bool = True, cancel: CancelToken | None = None
    ) -> Model:
        """Part by part, since each keeps the rules of its own file."""
        if not (fill_holes or turn_shells):
            return self
        return self.saved.as_model(fill_holes=fill_holes, turn_shells=turn_shells, cancel=cancel)


def _defaults(names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(Settings, name) for name in names}


def _file_warnings(plate: tuple[Placed, ...]) -> list[str]:
    by_file: dict[LoadedFile, list[Placed]] = defaultdict(list)
    for placed in plate:
        by_file[placed.file].append(placed)
    return [
        (f"{of_file[0].part.file_name}: " if len(by_file) > 1 else "") + warning
        for file, of_file in by_file.items()
        for warning in (*file.warnings, plates_warning([placed.source for placed in of_file]))
        if warning
    ]

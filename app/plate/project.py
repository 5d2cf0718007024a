"""The one description of a job: the parts, their meshes, and every option."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import asdict
from numpy.typing import NDArray

from app.plate import placing
from app.plate.assembling import Assembler, reader_warnings
from app.plate.export_options import ExportChoices
from app.plate.kit_options import KitOptions
from app.plate.loaded_file import LoadedFile, shape_file, source_paths
from app.plate.marks import with_marks
from app.plate.model import Model, Stance, require_plate
from app.plate.part import Part, Placed
from app.plate.placing import ON_BED_MM
from app.plate.print_file import PrintFile
from app.plate.printer import USUAL_LAYER_HEIGHT, Printer
from app.plate.resin import Resin
from app.plate.settings import LIMITS, SETTINGS, Checks, every_check, overlaid, with_zero_as_off
from app.plate.view import View
from app.wording import listed
from gpu_pipeline import CancelToken, InputError, Settings, toolkit

# Lists of heights fix every layer, and so exclude the others.
_FIXED_LAYERS = ("heights", "boundaries")
_VARIED_LAYERS = ("first_layer_height", "adaptive", "height_ranges")


class Remark(NamedTuple):
    """Something to be said about how the files were opened. `path` is the one that it is about, if any."""

    kind: str
    path: Path
    text: str


@dataclass(frozen=True)
class StoredFile:
    """What a project holds of the file at `path`, and the parts that it had made of that."""

    path: Path
    file: LoadedFile
    parts: tuple[Part, ...]
    shown: LoadedFile
    """The file as it was last read."""


@dataclass(frozen=True)
class Defaults:
    """A window user's own choices, where the open work has others. They are never saved with a project."""

    before_project: SavedProject | None = None
    """All of them, once the work is a project."""
    displaced: Mapping[str, Any] = field(default_factory=dict)
    """By name: the values of settings that a kit or a slicer's project has changed."""
    at_opening: SavedProject | None = None
    """The settings and the kit that the models started with."""


@dataclass(frozen=True)
class SavedProject:
    """All that a project file holds. The command line, the window and Python each edit one, and run it."""

    parts: tuple[Part, ...] = ()
    plate_settings: Settings = field(default_factory=Settings)
    """For all parts, but where one has its own. `settings` adds what follows from the other fields."""
    checks: Checks = field(default_factory=Checks)
    plates: Mapping[int, int | None] = field(default_factory=dict)
    """By opening: the plate of a slicer's project that is chosen, or None for all."""
    printer: Printer | None = None
    kit: KitOptions | None = None
    bed: float | None = None
    """Its height along the slicing axis. Until it is fixed, it lies under the lowest body that is shown."""
    screens: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    """By plate of a slicer's project, or 1, or 0 for all plates together: see `screen`."""
    repair: bool = True
    export: ExportChoices | None = None
    view: View = field(default_factory=View)
    files: Mapping[Path | None, LoadedFile] = field(default_factory=dict, compare=False, repr=False)
    """By the parts' paths."""
    path: Path | None = None
    """Where it was read from."""
    remarks: tuple[Remark, ...] = field(default=(), compare=False)
    superseded: tuple[StoredFile, ...] = field(default=(), repr=False)
    """Stored meshes in whose place `files` has a changed file. They are what is written."""
    defaults: Defaults = field(default_factory=Defaults, compare=False, repr=False)
    """They are part of the project so that undo brings them back with their work."""
    height_before_kit: float | None = None
    """The layer height that the window brings back when the kit is ended."""

    @staticmethod
    def of_file(path: Path | None, file: LoadedFile, units: str = "mm") -> SavedProject:
        """With a part for each object. `units` is ignored if the file declares its own."""
        units = "mm" if file.model.declares_units else units
        parts = tuple(
            Part(key, path, units, object_name=one.name, plate=one.plate, **asdict(one.own))
            for key, one in enumerate(file.objects.values())
        )
        stance = next((one.stance for one in file.objects.values() if one.own.supports), Stance())
        return SavedProject(parts, Settings(**stance._asdict()), files={path: file}, repair=file.repaired)

    @cached_property
    def listed(self) -> tuple[Part, ...]:
        """The parts on the chosen plates."""
        return tuple(part for part in self.parts if self.plates.get(part.opening) in (None, part.plate))

    @cached_property
    def shown(self) -> tuple[Part, ...]:
        """A negative is hidden with its owner."""
        visible = {part.key: part for part in self.listed if part.visible}
        return tuple(part for part in visible.values() if part.owner is None or part.owner in visible)

    @cached_property
    def bodies(self) -> tuple[Part, ...]:
        return tuple(part for part in self.shown if not part.negative)

    @cached_property
    def placed(self) -> tuple[Placed, ...]:
        """The parts that are shown, as they are sliced: on or above the bed, unless they are sunk.

        Those with supports are raised.
        """
        return tuple(map(self.lifted, self.settled().shown))

    @cached_property
    def print_file(self) -> PrintFile | None:
        """The printer file that is open in place of models."""
        files = (self.files.get(part.path) for part in self.parts if part.path)
        return next((file.model.print_file for file in files if file and file.model.print_file), None)

    @property
    def is_for_resin(self) -> bool:
        return bool(self.printer or self.print_file)

    @cached_property
    def asks_for_supports(self) -> bool:
        """Whether the plate or a body that is shown has supports or tips. Only a printer gets them."""
        having: list[Settings | Part] = [self.plate_settings, *self.bodies]
        has_tips = any(action == "add" for one in having for *_, action in one.tips)
        return has_tips or any(one.supports not in (None, "none") for one in having)

    @cached_property
    def slice_settings(self) -> Settings:
        """The plate's, with the bed, the room for supports and the printer's bottom layers."""
        settings = self.plate_settings
        if self.print_file:
            return toolkit.settings_for(self.print_file.masks, settings)
        new: dict[str, Any] = {"bed": self.bed_to_slice_from, "support_area": self._support_area}
        if self._support_area is None:
            new |= _defaults(("supports", "tips"))
        if self.kit:
            # A kit is cut from sheets, whatever resin the window remembers.
            new |= _defaults(toolkit.COMPENSATIONS)
        elif settings.elephant_foot and self.printer:
            own = self.printer.settings
            new["foot_layers"] = own.bottom_layers, own.transition_layers
        # Validating new settings would slow every step of a drag.
        is_same = all(getattr(settings, name) == value for name, value in new.items())
        return settings if is_same else replace(settings, **new)

    @cached_property
    def settings(self) -> Settings:
        """For `Slicer.slice`: with the bed, the parts' marks, the pixel and the checks."""
        return replace(
            with_marks(self.slice_settings, self.placed),
            resin=self.is_for_resin,
            pixel=self.pixel,
            check_kinds=self.checks.kinds,
            **self.checks.limits,
        )

    @property
    def pixel(self) -> float | None:
        if self.print_file:
            return self.print_file.masks.pixel
        return self.printer.pixel if self.printer else None

    @property
    def screen(self) -> tuple[float, float] | None:
        """The point of the plate in the middle of the printer's screen. With None, the layers are centred."""
        return self.screens.get(self._plate_number) if self.screens else None

    @property
    def screen_middle(self) -> tuple[float, float] | None:
        """`screen` in the coordinates of the layers."""
        return self.screen and self._in_layers(self.screen)

    @cached_property
    def enlargement(self) -> NDArray[np.float64]:
        """The upright factors from the plate to the layers, which allow for the resin's shrinkage."""
        return np.ones(3) if self.kit else toolkit.enlargement(self.plate_settings)

    @property
    def room(self) -> NDArray[np.float64]:
        """The largest size on the plate that the printer can make. Infinite without one."""
        return np.divide(self.printer.size if self.printer else np.inf, self.enlargement)

    @property
    def resin(self) -> Resin | None:
        """The values that a saved resin would hold, with no name. None without a printer."""
        if self.printer is None:
            return None
        own = Resin.of("", self.printer, self.plate_settings)
        height = self.height_before_kit or USUAL_LAYER_HEIGHT
        return Resin("", {**own.values, "layer_height": height}) if self.kit else own

    @property
    def bed_height(self) -> float:
        return self._lowest_point if self.bed is None else self.bed

    @property
    def bed_to_slice_from(self) -> float | None:
        """None if it lies under the lowest body, where a slice starts anyway, and nothing is supported."""
        return self.bed_height if self.is_bed_apart or self._support_area else None

    @property
    def sources(self) -> list[Path]:
        """The model files, followed or not."""
        return [*source_paths(self.files), *source_paths({one.path: one.file for one in self.superseded})]

    def file_of(self, part: Part) -> LoadedFile:
        return shape_file(part.shape) if part.shape else self.files[part.path]

    def group_of(self, part: Part) -> list[int]:
        """The keys of the others in its group, and then its own."""
        others = (one for one in self.listed if one.group == part.group is not None and one.key != part.key)
        return [*(one.key for one in others), part.key]

    def with_file(self, part: Part) -> Placed:
        return Placed(part, self.file_of(part))

    def supports_of(self, body: Part) -> str:
        return body.supports or self.plate_settings.supports

    def lift_of(self, part: Part) -> float:
        """In millimetres. A negative is raised with its owner, or else with the bodies that it meets."""
        if self._support_area is None:
            return 0.0
        bodies = [part]
        if part.negative:
            keys = [part.owner] if part.owner is not None else self.bodies_met_by(part)
            bodies = [body for body in self.bodies if body.key in keys] or list(self.bodies)
        is_raised = any(self.supports_of(body) != "none" for body in bodies)
        # Once enlarged for the shrinkage, the lift must be a whole number of layers.
        return toolkit.lift_of(self.plate_settings) / float(self.enlargement[2]) if is_raised else 0.0

    def lifted(self, part: Part) -> Placed:
        """Like `with_file`, but where it is shown and sliced."""
        placed, axis = self.with_file(part), self.plate_settings.axis
        if not (lift := self.lift_of(part)):
            return placed
        is_cut = not part.negative and self.bed_height - placing.foot_of(placed, axis) > ON_BED_MM
        return Placed(part, placed.file, lift, axis, self.bed_height + lift if is_cut else None)

    def with_parts(self, *changed: Part) -> SavedProject:
        """Each takes the place of the part with its key, and takes along its negatives that are not given.

        An owned negative that is moved by itself, so that it meets other bodies, goes to those.
        """
        old, new = {part.key: part for part in self.parts}, {part.key: part for part in changed}
        bodies = {key for key, part in old.items() if not new.get(key, part).negative}
        for part in changed:
            if part.owner is not None and part.owner not in bodies:
                raise InputError(f"The owner of {part.name} must be the key of a body, not {part.owner!r}.")
        for part in self.parts:
            if (owner := part.owner) is not None and owner in new and part.key not in new:
                carried = placing.carried(*map(self.with_file, (part, old[owner], new[owner])))
                new[part.key] = carried if owner in bodies else replace(part, owner=None)
        bed = self.bed_height if any(part.sink for part in changed) else self.bed
        project = replace(self, parts=tuple(new.get(part.key, part) for part in self.parts), bed=bed)
        return project.with_owners_for(
            part
            for part in changed
            if (was := old.get(part.key)) and part.owner == was.owner not in (None, *new)
            if project.bodies_met_by(part) != project.bodies_met_by(was)
        )

    def with_group(self, parts: Iterable[Part]) -> SavedProject:
        """These bodies are placed as one from now on. They leave the groups that they were in."""
        keys, group = {part.key for part in parts}, self.key_counter()()
        return self.with_parts(*(replace(part, group=group) for part in self.parts if part.key in keys))

    def with_each_part(self, change: Callable[[Part], Part]) -> SavedProject:
        """Changes every part, those of superseded meshes too. Negatives do not follow their owners."""
        superseded = tuple(replace(one, parts=tuple(map(change, one.parts))) for one in self.superseded)
        return replace(self, parts=tuple(map(change, self.parts)), superseded=superseded)

    def with_settings(self, **given: Any) -> SavedProject:
        """Fields of `Settings`, other than the unit and the scale. `check` switches all checks on or off."""
        if unknown := given.keys() - {*SETTINGS, *LIMITS, "adapter", "check"}:
            raise InputError(f"A project has no setting {min(unknown)}.")
        given, kinds = with_zero_as_off(given), self.checks.kinds
        if "check" in given:
            kinds = kinds | every_check(resin=self.is_for_resin) if given["check"] else frozenset()
        checks = self.checks.changed(kinds, **{name: given[name] for name in LIMITS if name in given})
        own = {name: given[name] for name in (*SETTINGS, "adapter") if name in given}
        settings = self.plate_settings
        if "layer_height" in own or any(own.get(name) for name in (*_FIXED_LAYERS, *_VARIED_LAYERS)):
            settings = replace(settings, **_defaults(_FIXED_LAYERS))
        if any(own.get(name) is not None for name in _FIXED_LAYERS):
            settings = replace(settings, **_defaults(_VARIED_LAYERS))
        return replace(self.with_plate_settings(overlaid(settings, own)), checks=checks)

    def with_plate_settings(self, settings: Settings) -> SavedProject:
        """Another axis has another bed, which starts under the lowest body, and another screen."""
        if settings.axis == self.plate_settings.axis:
            return replace(self, plate_settings=settings)
        unsunk = self.with_each_part(lambda part: replace(part, sink=0.0))
        return replace(unsunk, plate_settings=settings, bed=None, screens={})

    def with_printer(self, printer: Printer | None) -> SavedProject:
        """With a first printer, a default layer height becomes one for resin, and any checks gain its own.

        The elephant foot and the shrinkage go with the printer that they were for.
        """
        settings, checks = self.plate_settings, self.checks
        if self.printer and self.printer.name != (printer and printer.name):
            settings = self.without_compensation().plate_settings
        if printer and self.printer is None:
            # The default is four times too thick for a printer's default exposure.
            if settings.layer_height == Settings.layer_height and not (
                settings.heights or settings.boundaries
            ):
                settings = overlaid(settings, {"layer_height": USUAL_LAYER_HEIGHT})
            checks = checks.with_resin_checks()
        return replace(self, printer=printer, plate_settings=settings, checks=checks)

    def with_resin(self, resin: Resin) -> SavedProject:
        if self.printer is None:
            raise InputError("A resin is for a printer. Give the project one first, with with_printer.")
        return self.with_printer(resin.tuned(self.printer)).with_resin_layers(resin.slicing)

    def with_resin_layers(self, slicing: Mapping[str, Any]) -> SavedProject:
        """With a resin's `slicing`. A kit keeps its thickness, and the layer height comes when it ends."""
        if self.kit is None:
            return self.with_settings(**slicing)
        height = slicing["layer_height"]
        defaults = replace(self.defaults, displaced={**self.defaults.displaced, "layer_height": height})
        changed = self.with_settings(**{name: slicing[name] for name in toolkit.COMPENSATIONS})
        return replace(changed, defaults=defaults, height_before_kit=height)

    def without_compensation(self) -> SavedProject:
        """With the layers of the model itself, which allow for no elephant foot and no shrinkage."""
        settings = replace(self.plate_settings, **_defaults(toolkit.COMPENSATIONS))
        return self if settings == self.plate_settings else replace(self, plate_settings=settings)

    def with_kit(self, kit: KitOptions | None) -> SavedProject:
        return replace(self, kit=kit, height_before_kit=self.height_before_kit if kit else None)

    def on_plate(self, plate: int | None) -> SavedProject:
        """Chooses this plate in each slicer's project. 0 chooses all, and None changes nothing."""
        if not plate:
            return self if plate is None else replace(self, plates={})
        files = {part.opening: self.file_of(part) for part in self.parts}
        plated = {opening: file for opening, file in files.items() if file.model.plates}
        for file in plated.values():
            require_plate(plate, len(file.model.plates), file.occupied_plates)
        if not plated:
            require_plate(plate, 0)
        return replace(self, plates={**self.plates, **dict.fromkeys(plated, plate)})

    def renumbered(self, new_key: Callable[[], int]) -> SavedProject:
        keys: dict[int, int] = defaultdict(new_key)

        def renumber(part: Part) -> Part:
            key, opening = keys[part.key], keys[part.opening]
            owner, group = (None if old is None else keys[old] for old in (part.owner, part.group))
            return replace(part, key=key, opening=opening, owner=owner, group=group)

        project = self.with_each_part(renumber)
        return replace(project, plates={keys[old]: one for old, one in self.plates.items()})

    def key_counter(self) -> Callable[[], int]:
        """Gives numbers that no part has as its key, its opening or its group."""
        parts = (*self.parts, *(part for stored in self.superseded for part in stored.parts))
        taken = (max(part.key, part.opening, part.group or 0) for part in parts)
        return count(max(taken, default=-1) + 1).__next__

    def with_new_parts(self, new: Iterable[Part]) -> SavedProject:
        """Each comes after the others of its opening, and is numbered as the next copy of its object."""
        copies, openings = defaultdict[object, int](int), defaultdict[int, list[Part]](list)
        for number, part in enumerate((*self.parts, *new)):
            source = part.path, part.shape, part.object_name
            part = part if number < len(self.parts) else replace(part, copy=copies[source] + 1)
            copies[source] = max(copies[source], part.copy)
            openings[part.opening].append(part)
        return replace(self, parts=tuple(part for parts in openings.values() for part in parts))

    def with_added(self, *others: SavedProject) -> SavedProject:
        """With their parts, whose keys must be new. They are lifted as one if they reach below the bed.

        The first that have supports bring their elevation and raft, unless others were chosen.
        """
        settings = self.plate_settings
        if Stance.of(settings) == Stance() and not self.asks_for_supports:
            stances = (Stance.of(other.plate_settings) for other in others if other.asks_for_supports)
            settings = replace(settings, **next(stances, Stance())._asdict())
        others = tuple(other.with_plate_settings(settings) for other in others)
        lifted: tuple[Remark, ...] = ()
        beds = [other.bed_height for other in others if other.bodies] if self.bed is not None else []
        if beds and (rise := self.bed_height - min(beds)) > ON_BED_MM:
            lifted = lift_remarks({part: rise for other in others for part in other.bodies})
            others = tuple(other.raised(dict.fromkeys(other.parts, rise)) for other in others)
        every = (self, *others)
        return replace(
            self,
            plate_settings=settings,
            parts=tuple(part for one in every for part in one.parts),
            plates={opening: plate for one in every for opening, plate in one.plates.items()},
            files={path: file for one in every for path, file in one.files.items()},
            remarks=(*(remark for one in every for remark in one.remarks), *lifted),
            superseded=tuple(stored for one in every for stored in one.superseded),
        )

    def without_parts(self, parts: Iterable[Part]) -> SavedProject:
        """Their negatives go with them, and so do the files that no part needs any more."""
        gone = {part.key for part in parts}
        kept = tuple(part for part in self.parts if gone.isdisjoint((part.key, part.owner)))
        has_bodies = any(not part.negative for part in kept)
        return replace(
            self,
            parts=kept,
            files={part.path: self.files[part.path] for part in kept if not part.shape},
            plates={part.opening: self.plates[part.opening] for part in kept if part.opening in self.plates},
            bed=self.bed if has_bodies else None,
            screens=self.screens if has_bodies else {},
        )

    def with_fixed_bed(self) -> SavedProject:
        """With the bed fixed, a part can be raised, hidden or reloaded, and no other moves."""
        return replace(self, bed=self.bed_height) if self.bed is None and self.bodies else self

    def with_loose_bed(self) -> SavedProject:
        """Undoes `with_fixed_bed`, unless the bed is anywhere but under the lowest body."""
        return self if self.is_bed_apart else replace(self.settled(), bed=None)

    def with_screen(self, middle: tuple[float, float] | None) -> SavedProject:
        """For the plate that is chosen. The other plates of a slicer's project keep their own."""
        others = {plate: one for plate, one in self.screens.items() if plate != self._plate_number}
        return replace(self, screens=others if middle is None else others | {self._plate_number: middle})

    def with_fixed_screen(self) -> SavedProject:
        """The printer's screen stays where it now is, in the middle of the bodies, wherever they move."""
        if self.screen or not (self.printer and self.bodies):
            return self
        return self.with_screen(self._middle)

    def raised(self, rises: Mapping[Part, float]) -> SavedProject:
        """With each of these parts higher by so many millimetres."""
        axis = self.plate_settings.axis
        moved = (placing.moved(self.with_file(part), (0, 0, mm), axis).part for part, mm in rises.items())
        return self.with_parts(*moved) if rises else self

    def settled(self) -> SavedProject:
        """A sunk part goes to its depth. Any other that reaches below the bed is lifted, and never cut."""
        if self.bed is None and not any(part.sink for part in self.bodies):
            return self
        axis, bed, rises = self.plate_settings.axis, self.bed_height, dict[Part, float]()
        for group in placing.rigid_groups(self.with_file(part) for part in self.listed if not part.negative):
            if shown := [placed for placed in group if placed.part.visible]:
                sink = max(placed.part.sink for placed in shown)
                rise = bed - sink - min(placing.foot_of(placed, axis) for placed in shown)
                if (abs(rise) if sink else rise) > ON_BED_MM:
                    rises |= {placed.part: rise for placed in group}
        return self.raised(rises)

    def with_owners_for(self, negatives: Iterable[Part]) -> SavedProject:
        """Each goes to the one shown body whose box it meets. If it meets others, it is the plate's."""
        owned = {}
        for negative in negatives:
            if met := self.bodies_met_by(negative):
                is_own = len(met) == 1 and any(part.key in met for part in self.bodies)
                owned[negative.key] = replace(negative, owner=met[0] if is_own else None)
        return replace(self, parts=tuple(owned.get(part.key, part) for part in self.parts)) if owned else self

    def as_model(
        self, *, fill_holes: bool = False, turn_shells: bool | None = None, cancel: CancelToken | None = None
    ) -> Model:
        """The shown parts as one solid in millimetres. By default, a slice turns shells if repair is on."""
        if self.print_file:
            raise InputError("A printer file holds layers, and no mesh. Run its project with app.job.run.")
        for part in self.bodies:
            names = (name for name in part.own_settings if name != "supports" or self._support_area)
            if own := [*names, *["sink"] * bool(part.sink)]:
                raise InputError(
                    f"{part.name} has a setting of its own ({', '.join(own)}), which one solid cannot hold. "
                    "Slice the project with app.job.run."
                )
        project, cancel = self, cancel or CancelToken()
        if fill_holes:
            project = project.with_each_part(lambda part: replace(part, fill_holes=True))
        if turn_shells:
            # Shells are turned only in files that are repaired.
            project = replace(
                project, files={key: one.with_repair(True, cancel) for key, one in self.files.items()}
            )
        plate = project.placed
        assembled = Assembler().assemble(plate, self.plate_settings.fill, cancel, examine=bool(turn_shells))
        warnings = (*(one.text for one in self.remarks), *reader_warnings(plate), *assembled.mending_notes)
        model = _ProjectModel(self.path or Path("project"), assembled.solid, True, warnings, project=project)
        return (
            model.turned_on_demand(fill_holes=False, cancel=cancel)
            if turn_shells is None and self.repair
            else model
        )

    def bodies_met_by(self, negative: Part) -> list[int]:
        """The keys of those whose boxes meet its own, be they shown or not."""
        bodies, axis = [part for part in self.parts if not part.negative], self.plate_settings.axis
        boxes = np.array([placing.box_of(self.with_file(one), axis) for one in (negative, *bodies)])
        return [bodies[at].key for at in np.flatnonzero(placing.gaps_between(boxes[:1], boxes[1:]) <= 0)]

    @cached_property
    def _plate_number(self) -> int:
        chosen = (self.plates.get(part.opening) for part in self.parts if self.file_of(part).has_plate_choice)
        return next(chosen, 1) or 0

    @property
    def _middle(self) -> tuple[float, float]:
        box = placing.box_around(map(self.with_file, self.bodies), self.plate_settings.axis)
        x, y, _ = box.mean(axis=0).round(6).tolist()
        return x, y

    def _in_layers(self, point: tuple[float, float]) -> tuple[float, float]:
        x, y = (self.enlargement[:2] * point).tolist()
        return x, y

    @cached_property
    def _support_area(self) -> tuple[tuple[float, float], tuple[float, float]] | None:
        """The printer's screen. None if there is nothing to support, as in a kit."""
        if self.kit or not (self.printer and self.bodies and self.asks_for_supports):
            return None
        (x, y), (width, depth, _) = self._in_layers(self.screen or self._middle), self.printer.size
        return (x - width / 2, y - depth / 2), (x + width / 2, y + depth / 2)

    @property
    def is_bed_apart(self) -> bool:
        """Whether it lies anywhere but under the lowest body."""
        is_raised = self.bed is not None and self._lowest_point - self.bed > ON_BED_MM
        return is_raised or any(part.sink for part in self.bodies)

    @cached_property
    def _lowest_point(self) -> float:
        """The lowest height of the bodies that are shown, less what is sunk."""
        axis = self.plate_settings.axis
        return min(
            (placing.foot_of(self.with_file(part), axis) + part.sink for part in self.bodies), default=0.0
        )

    def __getstate__(self) -> dict[str, Any]:
        """Without the cached properties, which may hold meshes."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


@dataclass(frozen=True)
class _ProjectModel(Model):
    project: SavedProject = field(default_factory=SavedProject, compare=False, repr=False)

    def mended(
        self, *, fill_holes: bool = True, turn_shells: bool = True, cancel: CancelToken | None = None
    ) -> Model:
        """Part by part, since each keeps the rules of its own file."""
        if not (fill_holes or turn_shells):
            return self
        return self.project.as_model(fill_holes=fill_holes, turn_shells=turn_shells, cancel=cancel)


def lift_remarks(rises: Mapping[Part, float]) -> tuple[Remark, ...]:
    texts = []
    for rise in dict.fromkeys(rises.values()):
        names = listed(list(dict.fromkeys(part.file_name for part in rises if rises[part] == rise)))
        texts.append(f"{'Lifted' if rise > 0 else 'Lowered'} {names} by {abs(rise):.4g} mm, onto the bed.")
    return tuple(Remark("lifted", Path(), text) for text in texts)


def _defaults(names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(Settings, name) for name in names}

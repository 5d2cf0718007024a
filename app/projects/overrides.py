"""Options that are typed on the command line, which win over what a project or a window has stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from app.arranging.asked import PlacingOptions
from app.plate.kit_options import KitOptions, changes_outlines
from app.plate.printer import PrintSettings
from app.plate.project import SavedProject
from app.printers.catalogue import PrinterOverrides
from app.projects.merging import project_of
from app.projects.resins import is_none, load_resin
from app.readers.saved.following import Follow
from gpu_pipeline import CancelToken, InputError, Progress, toolkit


@dataclass(frozen=True)
class Overrides:
    """What is None, or missing from a mapping, was not typed."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Settings`."""
    repair: bool | None = None
    fill_holes: bool | None = None
    plate: int | None = None
    printer: PrinterOverrides = field(default_factory=PrinterOverrides)
    kit: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `KitOptions`."""
    placing: PlacingOptions = field(default_factory=PlacingOptions)
    """Not applied by `open`, since orienting needs a slicer."""
    follow: Follow = True

    @property
    def of_models(self) -> dict[str, Any]:
        """The unit and the scale, which are applied as files are opened."""
        return {name: self.settings[name] for name in toolkit.settings_in("model") if name in self.settings}

    def open(
        self, paths: Sequence[Path], progress: Progress | None = None, cancel: CancelToken | None = None
    ) -> SavedProject:
        opened = project_of(
            paths,
            **self.of_models,
            repair=self.repair,
            plate=self.plate,
            follow=self.follow,
            progress=progress,
            cancel=cancel,
        )
        return self.over(opened)

    def over(
        self,
        project: SavedProject,
        tuned: Mapping[str, PrintSettings] = {},
        resin_layers: Mapping[str, Mapping[str, Any]] = {},
    ) -> SavedProject:
        """`tuned` and `resin_layers` have what a window remembers for other printers, by name."""
        # The printer comes first, since it brings defaults of its own.
        last, printer = project.printer, self.printer.over(project.printer, tuned)
        project = project.with_printer(printer)
        if printer and printer.name != (last and last.name) and printer.name in resin_layers:
            project = project.with_resin_layers(resin_layers[printer.name])
        project = self._with_resin(project)
        project = project.with_settings(
            **{name: value for name, value in self.settings.items() if name not in self.of_models}
        )
        if self.kit:
            kit = replace(project.kit, **self.kit) if project.kit else KitOptions(**self.kit)
            project = project.with_kit(kit if changes_outlines(kit) else None)
        of_parts: dict[str, Any] = {name: None for name in toolkit.PART_SETTINGS if name in self.settings}
        if self.fill_holes is not None:
            of_parts["fill_holes"] = self.fill_holes
        return project.with_each_part(lambda part: replace(part, **of_parts)) if of_parts else project

    def _with_resin(self, project: SavedProject) -> SavedProject:
        if (name := self.printer.resin) is None:
            return project
        if project.printer is None:
            if is_none(name):
                return project.without_compensation()
            raise InputError("--resin needs --printer.")
        resin = load_resin(name, project.printer)
        typed = resin.tuned(project.printer).with_settings(**self.printer.settings)
        return project.with_resin(resin).with_printer(typed)

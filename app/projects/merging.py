"""Makes one project of several files, as the command line does."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from app.kit import KitOptions
from app.plate.part import Part
from app.plate.printer import USUAL_LAYER_HEIGHT
from app.plate.project import Project, SavedProject
from app.printers.catalogue import TypedPrinter
from app.progress import step_of
from app.readers.input_file import is_project
from app.readers.model_file import load_file
from app.readers.saved.following import Follow
from app.readers.saved.reading import read_project
from gpu_pipeline import CancelToken, Progress, Settings, toolkit


@dataclass(frozen=True)
class Typed:
    """Options of the command line, which win over what a project holds."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    repair: bool = True
    fill_holes: bool = False
    plate: int | None = None
    printer: TypedPrinter = field(default_factory=TypedPrinter)
    kit: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `KitOptions`."""
    follow: Follow = True

    def project_of(
        self, paths: Sequence[Path], progress: Progress | None, cancel: CancelToken | None = None
    ) -> SavedProject:
        others = dict(self.settings)
        of_models = {name: others.pop(name) for name in toolkit.settings_in("model") if name in others}
        saved = project_of(
            paths,
            **of_models,
            fill_holes=self.fill_holes,
            repair=None if self.repair else False,
            plate=self.plate,
            follow=self.follow,
            progress=progress,
            cancel=cancel,
        )
        if self.printer.printer and _lacks_height_for_resin(saved):
            others.setdefault("layer_height", USUAL_LAYER_HEIGHT)
        if self.kit:
            saved = saved.with_kit(replace(saved.kit, **self.kit) if saved.kit else KitOptions(**self.kit))
        return saved.with_printer(self.printer.over(saved.printer)).with_settings(**others)


def _lacks_height_for_resin(saved: SavedProject) -> bool:
    """The default is four times too thick for a printer's default exposure."""
    own = saved.project.settings
    is_default = own.layer_height == Settings.layer_height and not (own.heights or own.boundaries)
    return is_default and saved.printer is None


def project_of(
    paths: Sequence[str | os.PathLike[str]],
    *,
    units: str = "mm",
    scale: float = 1.0,
    fill_holes: bool = False,
    repair: bool | None = None,
    plate: int | None = None,
    follow: Follow = True,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> SavedProject:
    """The parts of all these models and projects. All else is that of the first project among them.

    `units` is for models that declare none. `scale` is about the origin, for projects as for models.
    """
    toolkit.require_positive("scale", scale)
    cancel, new_key = cancel or CancelToken(), count().__next__
    # Projects come first, since the stored view names the selected part by its position.
    ordered, read = sorted(map(Path, paths), key=lambda path: not is_project(path)), list[SavedProject]()
    for path in ordered:
        its_progress = step_of(progress, len(read), len(ordered))
        if is_project(path):
            one = read_project(path, repair=repair, follow=follow, progress=its_progress, cancel=cancel)
        else:
            one = _of_model(path.absolute(), units, repair is not False, its_progress, cancel)
        read.append(one.renumbered(new_key).with_each_part(lambda part: _as_asked(part, scale, fill_holes)))
        repair = one.repair
    first = read[0] if read else SavedProject()
    parts = tuple(part for one in read for part in one.parts)
    plates = {opening: chosen for one in read for opening, chosen in one.project.plates.items()}
    return replace(
        first,
        project=replace(first.project, parts=parts, plates=plates),
        files={path: file for one in read for path, file in one.files.items()},
        remarks=tuple(remark for one in read for remark in one.remarks),
        superseded=tuple(stored for one in read for stored in one.superseded),
    ).on_plate(plate)


def _of_model(path: Path, units: str, repair: bool, progress: Progress, cancel: CancelToken) -> SavedProject:
    file = load_file(path, repair, progress, cancel)
    units = "mm" if file.model.declares_units else units
    parts = tuple(
        Part(key, path, units, object_name=one.name, plate=one.plate)
        for key, one in enumerate(file.objects.values())
    )
    return SavedProject(Project(parts), {path: file}, repair)


def _as_asked(part: Part, scale: float, fill_holes: bool) -> Part:
    x, y, z = (scale * distance for distance in part.position)
    return replace(
        part, scale=part.scale * scale, position=(x, y, z), fill_holes=part.fill_holes or fill_holes
    )

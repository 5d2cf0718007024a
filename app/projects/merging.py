"""Makes one project of several model files and projects."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from app.plate.opened_print import require_as_stored
from app.plate.part import Part
from app.plate.project import SavedProject
from app.progress import step_of
from app.readers.input_file import errors_naming, is_project
from app.readers.model_file import load_file
from app.readers.saved.following import Follow
from app.readers.saved.reading import read_project
from gpu_pipeline import CancelToken, Progress, toolkit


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
    toolkit.require_choice("units", units, toolkit.MM_PER_UNIT)
    cancel, new_key = cancel or CancelToken(), count().__next__
    # Projects come first, since the stored view names the selected part by its position.
    ordered, read = sorted(map(Path, paths), key=lambda path: not is_project(path)), list[SavedProject]()
    for path in ordered:
        its_progress = step_of(progress, len(read), len(ordered))
        if is_project(path):
            one = read_project(path, repair=repair, follow=follow, progress=its_progress, cancel=cancel)
        else:
            loaded = {key: file for one in read for key, file in one.files.items()}.get(path.absolute())
            file = loaded or load_file(path.absolute(), repair is not False, its_progress, cancel)
            one = SavedProject.of_file(path.absolute(), file, units)
            if reproducer := file.model.reproducer:
                one = one.with_plate_settings(reproducer.settings)
        read.append(as_opened(one.renumbered(new_key), scale, fill_holes))
        repair = one.repair
    first, *others = read or [SavedProject()]
    # A project's bed stays where it is. Models that are opened together share one, under the lowest.
    whole = (first.with_fixed_bed() if first.path and others else first).with_added(*others)
    require_as_stored(whole)
    if others:
        return whole.on_plate(plate).with_loose_bed()
    with errors_naming(ordered[0] if ordered else Path()):
        return whole.on_plate(plate)


def as_opened(project: SavedProject, scale: float, fill_holes: bool) -> SavedProject:
    """Scaled as a whole about the origin, and with the holes of all parts filled if that is asked for."""

    def changed(part: Part) -> Part:
        x, y, z = (scale * distance for distance in part.position)
        fills = part.fill_holes or fill_holes
        return replace(
            part, scale=part.scale * scale, position=(x, y, z), sink=part.sink * scale, fill_holes=fills
        )

    screens = {plate: (x * scale, y * scale) for plate, (x, y) in project.screens.items()}
    return replace(project.with_each_part(changed), bed=project.bed and project.bed * scale, screens=screens)

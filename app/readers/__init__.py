"""Model files and projects in, meshes out.

The parsers are our own, since trimesh gives an empty, partial or wrongly scaled mesh for many damaged files
without an error. They work in chunks, so that reading can be cancelled and never holds the GIL for long.
"""

import os
from dataclasses import replace
from pathlib import Path

from app.plate.model import Model, OwnSettings
from app.readers.input_file import errors_naming, is_print_file, is_project, is_reproducer
from app.readers.model_file import EXTENSIONS, read_model_file
from gpu_pipeline import CancelToken, InputError, Progress

__all__ = ["EXTENSIONS", "Model", "read_model"]

_ONE_SOLID = (
    "The project's hollowing, drain holes, supports and slicing mode are left out, since one solid cannot "
    "hold them. Open it with app.projects.project_of, and slice it with app.job.run."
)


def read_model(
    path: str | os.PathLike[str],
    *,
    repair: bool = True,
    fill_holes: bool = False,
    plate: int | None = None,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> Model:
    """`plate` counts from 1, and None is all of them.

    An InputError's message starts with the file's name. Warnings do not name the file.
    """
    path, cancel = Path(path), cancel or CancelToken()
    if is_reproducer(path):
        raise InputError(f"{path.name}: It is a reproducer, which holds one layer to slice, and no mesh.")
    if is_print_file(path):
        raise InputError(
            f"{path.name}: It is a printer file, which holds layers and no mesh. "
            "Open it with app.projects.project_of, and app.job.run."
        )
    if is_project(path):
        from app.readers.saved.reading import read_project  # Slow to import.

        saved = read_project(path, repair=None if repair else False, progress=progress, cancel=cancel)
        with errors_naming(path):
            return saved.on_plate(plate).as_model(fill_holes=fill_holes, cancel=cancel)
    model = read_model_file(path, repair, plate, progress, cancel)
    if any(one.own != OwnSettings() for one in model.objects):
        model = replace(model, warnings=(*model.warnings, _ONE_SOLID))
    with errors_naming(path):
        if repair:
            return model.turned_on_demand(fill_holes=fill_holes, cancel=cancel)
        return model.mended(fill_holes=fill_holes, turn_shells=False, cancel=cancel)

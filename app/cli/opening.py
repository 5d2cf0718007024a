"""Opens the files on the command line as one project, with advice on the flags that they may call for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from app.cli.options import Parser
from app.cli.terminal import progress_bar
from app.plate.project import Remark, SavedProject
from app.projects.overrides import Overrides
from app.readers.input_file import is_project
from app.wording import UNIT_NAMES
from gpu_pipeline import InputError


def add_meshes_option(parser: Parser) -> None:
    parser.add_argument(
        "--meshes",
        choices=("stored", "files"),
        help="with a project: use only the meshes stored in it, or the files that they came from, however "
        "those have changed. Only `files` replaces a stored mesh in a project that is written",
    )


def open_files(
    paths: Sequence[Path], overrides: Overrides, meshes: str | None, *, is_saving: bool
) -> SavedProject:
    """`meshes` is the value of --meshes. The advice is among the project's remarks."""
    if meshes and not any(map(is_project, paths)):
        raise InputError("--meshes is for a project, and none is among the models.")
    if meshes:
        overrides = replace(overrides, follow="replace" if meshes == "files" else False)
    elif is_saving:
        # The summary must be of the meshes that the written project gets.
        overrides = replace(overrides, follow="unchanged")
    with progress_bar(f"Reading {paths[0].name}") as progress:
        project = overrides.open(paths, progress)
    return replace(project, remarks=(*project.remarks, *_advice(paths, overrides, project)))


def _advice(paths: Sequence[Path], overrides: Overrides, project: SavedProject) -> Iterator[Remark]:
    kinds = {one.kind for one in project.remarks}
    if "newer" in kinds:
        yield Remark("advice", paths[0], "To use the stored meshes instead, add --meshes stored.")
    if kinds & {"older", "elsewhere", "kept"}:
        yield Remark("advice", paths[0], "To use the files instead, add --meshes files.")
    for path in dict.fromkeys(paths):
        about = f"{path.name}: " if paths[1:] else ""
        yield from (Remark(kind, path, about + text) for kind, text in _advice_on(path, overrides, project))


def _advice_on(path: Path, overrides: Overrides, project: SavedProject) -> Iterator[tuple[str, str]]:
    """Each remark's kind and text. A project declares its unit, and has chosen its layer heights."""
    model, typed = None if is_project(path) else project.files[path.absolute()].model, overrides.settings
    if model and model.layer_heights and project.path is None and "layer_height" not in typed:
        stored = model.layer_heights.on_plates(
            {one.plate for one in project.listed if one.path == path.absolute()}
        )
        if not stored.match(project.plate_settings):
            used = f"It was sliced at {project.plate_settings.layer_height:g} mm."
            yield "heights", f"{stored.described()} {used} To use the project's, add {stored.flags()}."
        elif stored.is_approximate:
            yield "heights", stored.described()
    if "units" in typed and (model is None or model.declares_units):
        yield "units", f"The file declares its own unit, so --units {typed['units']} was ignored for it."
    is_turned = overrides.placing.rotate or overrides.placing.orient or "axis" in typed
    if model and model.looks_y_up and not is_turned and project.plate_settings.axis == "z":
        yield "up", "The model seems to lie on its side, with Y as up. To stand it up, add --rotate 90,0,0."
    if model and (units := model.likely_units) and not overrides.of_models:
        yield (
            "units",
            f"The model is so small that it may be in {UNIT_NAMES[units]}. If so, add --units {units}.",
        )

"""`--meshes`: whether a project's stored meshes are used, or the files that they came from."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from app.cli.parsing import Parser
from app.readers.input_file import is_project
from gpu_pipeline import InputError

if TYPE_CHECKING:
    from app.projects import SavedProject
    from app.readers.saved.following import Follow


def add_meshes_option(parser: Parser) -> None:
    parser.add_argument(
        "--meshes",
        choices=("stored", "files"),
        help="with a project: use only the meshes stored in it, or the files that they came from, however "
        "those have changed. Only `files` replaces a stored mesh in a project that is written",
    )


def require_project_for_meshes(meshes: str | None, models: Sequence[Path]) -> None:
    if meshes and not any(map(is_project, models)):
        raise InputError("--meshes is for a project, and none is among the models.")


def files_to_follow(meshes: str | None, *, is_saving: bool) -> "Follow":
    """When a project is written, the summary must be of the meshes that it gets."""
    if meshes is None:
        return "unchanged" if is_saving else True
    return "replace" if meshes == "files" else False


def meshes_hints(saved: "SavedProject") -> list[str]:
    kinds = {one.kind for one in saved.remarks}
    return [
        *["To use the stored meshes instead, add --meshes stored."] * ("newer" in kinds),
        *["To use the files instead, add --meshes files."] * bool(kinds & {"older", "elsewhere", "kept"}),
    ]

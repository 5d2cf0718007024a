"""Nothing is written over a file that a model is read from."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from app.readers.companions import companions_of, may_be_step_part
from gpu_pipeline import InputError

_IN_AN_EXPORTED_FOLDER = re.compile(r"(layer|sheet)-\d+\.\w+|assembly\.html", re.IGNORECASE)


def require_other_than(path: Path, models: Iterable[Path], called: str = "the model itself") -> None:
    """Refuses a destination that is one of the models or a file that they refer to, under any name or link.

    For a folder, that goes for the files in it that an export may replace.
    """
    if not (targets := _replaceable(path)):
        return
    from app.readers.shares import Shares  # Slow to import.

    # A project may name files on any host, and even asking for one of them is not safe.
    shares = Shares(Path(os.path.realpath(path)).parent)
    for model in dict.fromkeys(map(Path.absolute, models)):
        if shares.holds(model):
            continue
        if target := targets.get(_identity(model)):
            raise InputError(f"{target} is {called}. Choose another name.")
        used = [targets[one] for one in map(_identity, companions_of(model, shares.holds)) if one in targets]
        if used := used or [target for target in targets.values() if may_be_step_part(target, model)]:
            raise InputError(f"{used[0]} belongs to the model {model.name}. Choose another name.")


def _replaceable(path: Path) -> dict[object, Path]:
    """The files that writing to `path` may replace, by identity. `part.png` may stand for a folder `part`."""
    paths = (path, *_exported_into({path, path.parent / path.stem}))
    return {identity: one for one in paths if (identity := _identity(one))}


def _exported_into(folders: Collection[Path]) -> Iterator[Path]:
    for folder in folders:
        with suppress(OSError, ValueError):
            yield from (file for file in folder.iterdir() if _IN_AN_EXPORTED_FOLDER.fullmatch(file.name))


def _identity(path: Path) -> object:
    """The same for all names of a file, or None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    # Some file systems number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(os.path.realpath(path))

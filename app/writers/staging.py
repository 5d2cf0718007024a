"""Files are written out of sight, beside their destination, and take their place only when complete."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from app.supervision import link
from app.supervision.link import COMPLETE
from gpu_pipeline import InputError, LayerscopeError

_NOT_THE_PATHS_FAULT = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


@contextmanager
def explained_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        kind = LayerscopeError if error.errno in _NOT_THE_PATHS_FAULT else InputError
        raise kind(f"Cannot write {path}: {error.strerror or error}.") from error


def require_writable(path: Path, *, is_folder: bool) -> None:
    target = _followed(path)
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if target.exists():
        # A rename would replace anything, even a device or a file that its owner has protected.
        if not (target.is_dir() if is_folder else target.is_file()):
            raise InputError(
                f"Cannot write {path}: it exists and is not a {'folder' if is_folder else 'file'}."
            )
        if not os.access(target, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only.")
    if not target.is_dir() and not os.access(target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder {target.parent} is read-only.")


@contextmanager
def staged_file(path: Path) -> Iterator[IO[bytes]]:
    target = _followed(path)
    with _workspace(target.parent) as workspace:
        staged = workspace / "new"
        with staged.open("wb") as stream:
            yield stream
            stream.flush()
            # Some file systems report a full disk only now.
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, staged)
        staged.replace(target)


@contextmanager
def staged_folder(path: Path) -> Iterator[Path]:
    """In a folder that exists, files of the same name are replaced and all others stay."""
    target = _followed(path)
    exists = target.is_dir()
    with _workspace(target if exists else target.parent) as workspace:
        staged = workspace / "new"
        staged.mkdir()
        yield staged
        if exists:
            _move_all_or_none(staged.rename(workspace / COMPLETE), path, set_aside=workspace)
        else:
            staged.rename(target)


def _move_all_or_none(source: Path, folder: Path, set_aside: Path) -> None:
    with ExitStack() as undo:
        for file in sorted(source.iterdir()):
            destination = folder / file.name
            if destination.exists():
                require_writable(destination, is_folder=False)
                undo.callback(destination.rename(set_aside / file.name).rename, destination)
            undo.callback(file.rename(destination).unlink)
        undo.pop_all()


@contextmanager
def _workspace(folder: Path) -> Iterator[Path]:
    # On Windows, tempfile's folders are private, and so stay the files that are moved out of them.
    workspace = folder / f".layerscope-{os.urandom(6).hex()}"
    link.tell("staging", str(workspace))
    workspace.mkdir()
    try:
        yield workspace
    finally:
        shutil.rmtree(workspace, ignore_errors=True)
        link.tell("staged", str(workspace))


def _followed(path: Path) -> Path:
    """Links are written through, not replaced."""
    return Path(os.path.realpath(path))

"""Finds the files of an assembly's parts, in the assembly's own folder or below and nowhere else."""

import posixpath
from pathlib import Path, PureWindowsPath

from app.readers.input_file import InputFile


class Folder:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        self.home = file.path.parent.resolve()

    def locate(self, start: Path, names: list[str]) -> Path | None:
        """`start` is the folder of the file that gives these names to one part."""
        paths = [PureWindowsPath(name) for name in names]
        for path in paths:
            if not path.anchor and (found := self._below_home(start, path.as_posix())):
                return found
        # Exporters write the folder that the files were in, and the files are then passed on together.
        for path in paths:
            if found := self._below_home(start, path.name):
                self._file.warn(
                    "Some parts are named in other folders. "
                    "The files of the same names beside the assembly were read instead."
                )
                return found
        return None

    def _below_home(self, start: Path, relative: str) -> Path | None:
        """Goes only through what each folder lists, in any letter case, and by no link that leads out."""
        path = self.home
        try:
            for name in posixpath.normpath(f"{start.relative_to(path).as_posix()}/{relative}").split("/"):
                alike = sorted(entry for entry in path.iterdir() if entry.name.casefold() == name.casefold())
                if not alike:
                    return None
                path = next((entry for entry in alike if entry.name == name), alike[0]).resolve()
                if not path.is_relative_to(self.home):
                    return None
            return path if path.is_file() else None
        # The second is for a loop of links.
        except (OSError, RuntimeError):
            return None

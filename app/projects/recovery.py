"""A project as loose files in a folder, so that a change of placement does not write the meshes again."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from app.plate.project import SavedProject
from app.projects.writing import packed
from app.readers.archive import BLOCK_BYTES
from app.readers.input_file import checked_size, errors_naming
from app.readers.saved import manifest
from app.readers.saved.following import followed
from app.readers.saved.meshes import members_of
from app.readers.saved.reading import unpacked
from app.writers.staging import explained_errors, staged_file
from gpu_pipeline import CancelToken, Mesh

_IN_ERRORS = Path("The recovery copy")


class Contents(Struct, frozen=True):
    name: str
    """The name under which the copy is offered to the user."""
    path: str | None
    """The project's own file, if it was ever saved."""
    manifest: Any


class RecoveryCopy:
    """For one thread at a time. The contents file is written last, so a crash leaves the last copy whole."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.contents_path = folder, folder / "contents.json"
        # The written meshes and their names, by id. Each mesh is held, so that no other can get its id.
        self._written: dict[int, tuple[Mesh, str]] = {}

    def write(self, saved: SavedProject, name: str, path: Path | None, cancel: CancelToken) -> None:
        def name_of(mesh: Mesh) -> str:
            return self._written[id(mesh)][1] if id(mesh) in self._written else os.urandom(8).hex()

        if not self.folder.is_dir():
            self._written = {}
        stored, meshes = packed(saved, path or self.contents_path, name_of)
        with explained_errors(self.folder):
            self.folder.mkdir(mode=0o700, exist_ok=True)
            for mesh, entry in zip(meshes, stored.meshes, strict=True):
                if id(mesh) not in self._written:
                    self._write_mesh(mesh, entry, cancel)
                self._written[id(mesh)] = (mesh, entry.name)
            with staged_file(self.contents_path) as stream:
                stream.write(manifest.to_json(Contents(name, str(path) if path else None, stored)))
            self._written = {id(mesh): self._written[id(mesh)] for mesh in meshes}
            needed = {self.contents_path.stem, *(entry.name for entry in stored.meshes)}
            for file in self.folder.iterdir():
                if file.stem not in needed and file.is_file():
                    file.unlink()

    def contents(self) -> Contents:
        checked_size(self.contents_path)
        contents: Contents = manifest.converted(manifest.from_json(self.contents_path.read_bytes()), Contents)
        return contents

    def read(self, cancel: CancelToken) -> SavedProject:
        saved = self.read_as_stored()
        with errors_naming(_IN_ERRORS):
            return followed(saved, saved.path or self.contents_path, cancel, follow=True)

    def read_as_stored(self) -> SavedProject:
        """Reads the copy without following the model files that it names."""
        with errors_naming(_IN_ERRORS):
            contents = self.contents()
            path = Path(contents.path) if contents.path else None
            saved = unpacked(manifest.checked(contents.manifest), self, path or self.contents_path)
            return replace(saved, path=path)

    def remove(self) -> None:
        self._written = {}
        # The contents file goes first, so that half a copy is never offered.
        with explained_errors(self.folder):
            self.contents_path.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def size_of(self, name: str) -> int:
        """With `blocks`, this lets `unpacked` read the folder as it reads an archive."""
        return checked_size(self.folder / Path(name).name)

    def blocks(self, name: str) -> Iterator[bytes]:
        with (self.folder / Path(name).name).open("rb") as stream:
            yield from iter(partial(stream.read, BLOCK_BYTES), b"")

    def _write_mesh(self, mesh: Mesh, entry: manifest.StoredMesh, cancel: CancelToken) -> None:
        for member, blocks in members_of(mesh, entry):
            with staged_file(self.folder / member) as stream:
                for block in blocks:
                    cancel.raise_if_cancelled()
                    stream.write(block)

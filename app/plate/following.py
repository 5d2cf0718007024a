"""Keeps the parts in step with a file that is read again and holds other objects than before."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from app.plate.loaded_file import LoadedFile
from app.plate.part import Part
from app.plate.project import Project


class Follower:
    """An object is known by its name. It keeps its place, and one that the user removed stays removed."""

    def __init__(self, path: Path | None, old: LoadedFile, new: LoadedFile, keys: Iterator[int]) -> None:
        self._path, self._new = path, new
        self.added = [name for name in new.objects if name not in old.objects]
        """The names of the objects that only the new file has."""
        self._renamed: dict[str, str] = {}
        if len(old.objects) == len(new.objects) == len(self.added) == 1:
            self._renamed = {next(iter(old.objects)): self.added.pop()}
        # A new part has one key in all steps of undo.
        self._keys: dict[tuple[int, str], int] = defaultdict(keys.__next__)

    def __call__(self, project: Project) -> Project:
        parts: list[Part] = []
        plates = dict(project.plates)
        for opening, group in groupby(project.parts, lambda part: part.opening):
            siblings = list(group)
            if siblings[0].path == self._path and not siblings[0].shape:
                siblings = [*self._kept(siblings), *self._newcomers(siblings[0])]
                if plates.get(opening) not in (None, *self._new.occupied_plates):
                    plates[opening] = next(iter(self._new.occupied_plates), None)
            parts += siblings
        return replace(project, parts=tuple(parts), plates=plates)

    def _kept(self, parts: list[Part]) -> Iterator[Part]:
        for part in parts:
            name = self._renamed.get(part.object_name, part.object_name)
            if found := self._new.objects.get(name):
                is_same = (name, found.plate) == (part.object_name, part.plate)
                yield part if is_same else replace(part, object_name=name, plate=found.plate)

    def _newcomers(self, sibling: Part) -> Iterator[Part]:
        for name in self.added:
            key, plate = self._keys[sibling.opening, name], self._new.objects[name].plate
            yield Part(
                key,
                self._path,
                scale=sibling.scale,
                fill_holes=sibling.fill_holes,
                object_name=name,
                plate=plate,
                opening=sibling.opening,
            )

"""Keeps the parts in step with a file that has changed, and brings back the mesh that a project stored."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, groupby
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from app.plate import placing
from app.plate.loaded_file import LoadedFile, origin_for
from app.plate.model import OwnSettings
from app.plate.part import Part, Placed
from app.plate.placing import ON_BED_MM
from app.plate.project import Remark, SavedProject, StoredFile, lift_remarks

# Slicers place objects in single precision, so those on one bed differ by about this much.
_RESTING_MM = 0.001


class Follower:
    """An object is known by its name. It keeps its place, and one that the user removed stays removed."""

    def __init__(self, path: Path | None, old: LoadedFile, new: LoadedFile, keys: Iterator[int]) -> None:
        self._path, self._old, self._new = path, old, new
        self.added = [name for name in new.objects if name not in old.objects]
        """The names of the objects that only the new file has."""
        self.remarks: tuple[Remark, ...] = ()
        """On what was moved in the project that it was given last."""
        self._renamed: dict[str, str] = {}
        if len(old.objects) == len(new.objects) == len(self.added) == 1:
            self._renamed = {next(iter(old.objects)): self.added.pop()}
        # A new part has one key in all steps of undo.
        self._keys: dict[tuple[int, str], int] = defaultdict(keys.__next__)

    def __call__(self, project: SavedProject) -> SavedProject:
        if not any(map(self._is_followed, project.parts)):
            self.remarks = ()
            return project
        parts: list[Part] = []
        plates = dict(project.plates)
        for opening, group in groupby(project.parts, lambda part: part.opening):
            siblings = list(group)
            if self._is_followed(siblings[0]):
                siblings = [*self._kept(siblings), *self._newcomers(siblings, project.plate_settings.axis)]
                if plates.get(opening) not in (None, *self._new.occupied_plates):
                    plates[opening] = next(iter(self._new.occupied_plates), None)
            parts += siblings
        # A negative outlives an object that the revision lacks, since the stored mesh may come back.
        keys = {part.key for part in parts}
        parts = [
            part if part.owner is None or part.owner in keys else replace(part, owner=None) for part in parts
        ]
        before = replace(project, files={**project.files, self._path: self._old})
        after = replace(
            project, parts=tuple(parts), plates=plates, files={**project.files, self._path: self._new}
        )
        rises = {} if project.bed is None else rises_onto_bed(before, after)
        # A lone file has nothing to move against.
        self.remarks = lift_remarks(rises) if len({part.opening for part in after.bodies}) > 1 else ()
        return after.raised(rises).settled()

    def _is_followed(self, part: Part) -> bool:
        return part.path == self._path and not part.shape

    def _kept(self, parts: list[Part]) -> Iterator[Part]:
        for part in parts:
            name = self._renamed.get(part.object_name, part.object_name)
            if found := self._new.objects.get(name):
                was = self._old.objects[part.object_name].own
                new = replace(part, object_name=name, plate=found.plate, **_revised(part, was, found.own))
                new = placing.with_origin_of(Placed(part, self._old), Placed(new, self._new))
                yield part if new == part else new

    def _newcomers(self, siblings: list[Part], axis: str) -> Iterator[Part]:
        """If the whole file was lifted onto the bed, they are lifted with it."""
        first, up = siblings[0], "xyz".index(axis)
        is_lifted = all(
            (one.position[up], one.rotation) == (first.position[up], Part.rotation) for one in siblings
        )
        x, y, z = (first.position[up] if is_lifted and number == up else 0.0 for number in range(3))
        for name in self.added:
            yield Part(
                self._keys[first.opening, name],
                self._path,
                scale=first.scale,
                position=(x, y, z),
                fill_holes=first.fill_holes,
                object_name=name,
                plate=self._new.objects[name].plate,
                opening=first.opening,
                **asdict(self._new.objects[name].own),
            )


def _revised(part: Part, was: OwnSettings, now: OwnSettings) -> dict[str, Any]:
    """What the file sets for the part follows the file, unless the user has changed it."""
    if was == now:
        return {}
    fields = {name: new for name, new in asdict(now).items() if getattr(part, name) == getattr(was, name)}
    for name in ("holes", "tips"):
        own, old, new = (getattr(one, name) for one in (part, was, now))
        stored, removed = set(old), set(old) - set(own)
        fields[name] = (
            *(one for one in new if one not in removed),
            *(one for one in own if one not in stored),
        )
    return fields


def rises_onto_bed(before: SavedProject, after: SavedProject) -> dict[Part, float]:
    """How far parts must rise once their files are read anew, so that what stood on the bed still does.

    An assembly moves as one, so it ends up whole in whichever order its files change.
    """
    axis, bed, rises = before.plate_settings.axis, before.bed_height, dict[Part, float]()
    old, new = (
        [one.with_file(p) for p in one.listed if not (p.negative or p.sink)] for one in (before, after)
    )
    by_key = [{placed.part.key: placed for placed in some} for some in (old, new)]
    for keys in placing.assemblies([*new, *old], axis):
        was, now = ([known[key] for key in sorted(keys) if key in known] for known in by_key)
        if now and was != now:
            stood, foot = _foot_of(was, axis), _foot_of(now, axis)
            rise = (stood if abs(stood - bed) < _RESTING_MM else max(foot, bed)) - foot
            rises |= {one.part: rise for one in now if abs(rise) > ON_BED_MM}
    return rises


def _foot_of(bodies: list[Placed], axis: str) -> float:
    shown = [one for one in bodies if one.part.visible] or bodies
    return min((placing.foot_of(one, axis) for one in shown), default=math.inf)


def is_superseded(stored: StoredFile) -> bool:
    """A file that was only read again with another repair switch is the same file."""
    is_reread = stored.shown.stamp == stored.file.stamp and stored.shown.repaired != stored.file.repaired
    return not (is_reread or stored.shown.has_content_of(stored.file))


def openings_of(stored: StoredFile, project: SavedProject) -> set[int]:
    """Those that the user has not removed, even if the changed file has none of their objects."""
    present, dropped = {part.opening for part in project.parts}, set(_dropped_parts(stored))
    removed = {part.opening for part in stored.parts if part.opening not in present and part not in dropped}
    return {part.opening for part in stored.parts} - removed


def with_stored_meshes(project: SavedProject) -> SavedProject:
    """The project as it is written: with no changed file in place of a stored mesh."""
    for stored in project.superseded:
        project = _put_back(stored, project)
    return replace(project, superseded=())


def _put_back(stored: StoredFile, project: SavedProject) -> SavedProject:
    """Parts keep their places, and those that the changed file lacks come back."""
    if not (openings := openings_of(stored, project)):
        return project
    # The stored mesh gets a path that no real file can have, since the changed file may be open as well.
    name = stored.path / str(min(openings)) / stored.path.name
    parts = [replace(part, path=name) if part.opening in openings else part for part in project.parts]
    first_unused = max(part.key for part in (*parts, *stored.parts)) + 1
    project = Follower(name, stored.shown, stored.file, count(first_unused))(
        replace(project, parts=tuple(parts))
    )

    dropped = [replace(part, path=name) for part in _dropped_parts(stored) if part.opening in openings]
    order = {one: place for place, one in enumerate(dict.fromkeys(p.opening for p in (*parts, *dropped)))}
    kept = [part for part in project.parts if part.key < first_unused]
    parts = sorted([*kept, *dropped], key=lambda part: order[part.opening])
    detached = replace(stored.file, stamp=None, origin=origin_for(stored.path, stored.file))
    return replace(project, parts=tuple(parts), files={**project.files, name: detached})


def _dropped_parts(stored: StoredFile) -> list[Part]:
    lacking = set(Follower(stored.path, stored.shown, stored.file, count()).added)
    return [part for part in stored.parts if part.object_name in lacking]

"""Mends the shown parts and puts them in their places, as the solids that are sliced."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from threading import RLock
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import numpy as np
from numpy.typing import NDArray

from app.mending import Mended, Tally, mend
from app.plate import placing
from app.plate.loaded_file import LoadedFile, shape_file
from app.plate.model import ModelObject, bounds_of, is_3mf, plates_warning
from app.plate.part import Placed
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, toolkit


@dataclass(frozen=True, eq=False)
class Assembled:
    plate: tuple[Placed, ...]
    mended: tuple[Mended, ...]
    """For each placed part, in its file's coordinates."""
    solids: Mapping[int, Mesh | Assembly]
    """By part key: each in its place."""
    boxes: Mapping[int, NDArray[np.float64]]
    """By part key: the (2, 3) bounds on the plate."""

    @cached_property
    def bodies(self) -> list[Placed]:
        return [placed for placed in self.plate if not placed.part.negative]

    @cached_property
    def solid(self) -> Mesh | Assembly:
        """The whole plate."""
        return self.solid_of(self.bodies)

    def solid_of(self, bodies: Sequence[Placed]) -> Mesh | Assembly:
        """These bodies, less the negatives that cut them."""
        if (lifts := sorted({placed.lift for placed in bodies}))[1:]:
            return Assembly(self.solid_of([one for one in bodies if one.lift == lift]) for lift in lifts)
        keys = [placed.part.key for placed in bodies]
        own: dict[int | None, list[Mesh | Assembly]] = defaultdict(list)
        for negative in (placed for placed in self.plate if placed.part.negative):
            part = negative.part
            if part.owner is None or part.owner in keys:
                # Negatives that are taken from the whole cost one difference between them, and not one each.
                others = np.array([self.boxes[key] for key in keys if key != part.owner]).reshape(-1, 2, 3)
                meets_another = (placing.gaps_between(others, self.boxes[part.key][None]) <= 0).any()
                # A negative of the plate may cut both bodies that are raised and bodies that are not.
                shift = np.eye(4)
                shift[:3, 3] = (lifts[0] - negative.lift) * (negative if negative.lift else bodies[0]).up
                solid = self.solids[part.key]
                own[part.owner if meets_another else None].append(
                    solid if negative.lift == lifts[0] else solid.transformed(shift)
                )
        carved = [Assembly([self.solids[key]], own[key]) if key in own else self.solids[key] for key in keys]
        return Assembly(carved, own[None]) if carved[1:] or own[None] else carved[0]

    def named_parts(self) -> dict[str, Mesh | Assembly]:
        """The bodies that are meant to be told apart. Files from different folders may have one name."""
        seen, named = Counter[str](), {}
        for group in placing.rigid_groups(self.bodies):
            name = group[0].part.file_name if group[1:] else group[0].part.name
            seen[name] += 1
            named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = self.solid_of(group)
        return named

    @cached_property
    def mending_notes(self) -> list[str]:
        tallies: dict[LoadedFile, Tally] = defaultdict(Tally)
        for mended, placed in dict(zip(self.mended, self.plate, strict=True)).items():
            tallies[placed.file] += mended.tally
        return _by_file(self.plate, {file: tally.sentences() for file, tally in tallies.items()})


def reader_warnings(plate: Sequence[Placed]) -> list[str]:
    sources: dict[LoadedFile, list[ModelObject]] = defaultdict(list)
    for placed in plate:
        sources[placed.file].append(placed.source)
    return _by_file(
        plate, {file: [*file.warnings, plates_warning(own) or ""] for file, own in sources.items()}
    )


def _by_file(plate: Sequence[Placed], sentences: Mapping[LoadedFile, Sequence[str]]) -> list[str]:
    """Where there are several files, each sentence names its own."""
    names = {placed.file: f"{placed.part.file_name}: " for placed in plate if not placed.part.shape}
    prefixes = names if len(names) > 1 else {}
    return [prefixes.get(file, "") + text for file, texts in sentences.items() for text in texts if text]


def _without_sunk_share(solid: Mesh | Assembly, placed: Placed) -> Mesh | Assembly:
    """The bed no longer cuts a sunk part that is raised, so a box does."""
    if placed.cut_at is None:
        return solid
    low, high = placing.upright_box(bounds_of(solid), placed.axis) + np.array([[-1], [1]])
    high[2] = placed.cut_at
    box = shape_file("box").model.solid
    assert isinstance(box, Mesh)
    corners = np.where(box.vertices > box.bounds.mean(axis=0), high, low) @ placing.upright(placed.axis)
    return Assembly([solid], [Mesh(corners, box.faces)])


class Assembler:
    """Keeps the last plate's meshes, so that those that did not move are not uploaded again."""

    def __init__(self) -> None:
        self._lock = RLock()
        self._solids: dict[tuple[Mended, bytes], Mesh | Assembly] = {}
        self._mended: WeakKeyDictionary[ModelObject, dict[tuple[bool, bool], Mended]] = WeakKeyDictionary()
        self._suspects: WeakSet[ModelObject] = WeakSet()
        self._ahead: dict[tuple[Mended, bytes], toolkit.Spread[Any, Any]] = {}

    def move_ahead(self, placed: Placed, mended: Mended) -> None:
        """Has another thread put a dragged part in its next place, while the last one is sliced."""
        if not all(one.is_done for one in self._ahead.values()):
            return
        moving = toolkit.Spread(mended.solid.transformed, [placed.matrix], helpers=1)
        self._ahead = {(mended, placed.matrix.tobytes()): moving}

    def assemble(
        self, plate: Sequence[Placed], fill_rule: str, cancel: CancelToken, *, examine: bool = False
    ) -> Assembled:
        """With `examine`, these models' inside-out shells are looked for and turned, now and from now on."""
        if all(placed.part.negative for placed in plate):
            why = "every model that is shown is negative" if plate else "the project shows no model"
            raise InputError(f"There is nothing to slice: {why}.")
        with self._lock:
            self._suspects.update(placed.source for placed in plate if examine)
            mended = tuple(self.mend(placed, plate, fill_rule, cancel) for placed in plate)
            keys = [(one, placed.matrix.tobytes()) for placed, one in zip(plate, mended, strict=True)]
            # The copies of parts that have moved are freed before new ones are made.
            self._solids = {key: self._solids[key] for key in keys if key in self._solids}
            solids = {}
            for placed, key in zip(plate, keys, strict=True):
                cancel.raise_if_cancelled()
                if key not in self._solids:
                    begun = self._ahead.pop(key, None)
                    self._solids[key] = (
                        begun.finish()[0] if begun else key[0].solid.transformed(placed.matrix)
                    )
                solids[placed.part.key] = _without_sunk_share(self._solids[key], placed)
        return Assembled(tuple(plate), mended, solids, {key: bounds_of(one) for key, one in solids.items()})

    def mend(self, placed: Placed, plate: Sequence[Placed], fill_rule: str, cancel: CancelToken) -> Mended:
        """`fill_rule` is the plate's. Under any but nonzero, directions are meant, and no shell is turned."""
        source, sliced_with = placed.source, [placed.part]
        fills = placed.part.fill_holes and placed.file.model.has_mesh
        if placed.part.negative:
            bodies = (one.part for one in plate if not one.part.negative)
            sliced_with = [body for body in bodies if placed.part.owner in (None, body.key)]
        with self._lock:
            turns = source in self._suspects and placed.file.repaired
            turns &= all((part.fill or fill_rule) == "nonzero" for part in sliced_with)
            known = self._mended.setdefault(source, {})
            if (fills, turns) not in known:
                in_3mf = is_3mf(placed.file.model.path)
                new = mend(source.solid, fill_holes=fills, turn_shells=turns, is_3mf=in_3mf, cancel=cancel)
                # An earlier mend that did the same is reused, so that what is cached for it holds.
                known[fills, turns] = next((old for old in known.values() if old.tally == new.tally), new)
            return known[fills, turns]

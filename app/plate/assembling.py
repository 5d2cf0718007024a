"""The shown parts in their places, as the one thing that is sliced."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import numpy as np
from numpy.typing import NDArray

from app.mending import Mended, Tally, mend
from app.plate.model import ModelObject, bounds_of, is_3mf
from app.plate.part import Placed
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh, toolkit


@dataclass(frozen=True, eq=False)
class Assembled:
    solid: Mesh | Assembly
    mended: tuple[Mended, ...]
    """For each placed part, in its file's coordinates."""
    solids: Mapping[int, Mesh | Assembly]
    """By part key: each in its place."""
    boxes: Mapping[int, NDArray[np.float64]]
    """By part key: the (2, 3) bounds on the plate."""

    @cached_property
    def mending_notes(self) -> list[str]:
        tallies = [one.tally for one in dict.fromkeys(self.mended) if one.tally != Tally()]
        return sum(tallies, Tally()).sentences() if tallies else []


class Assembler:
    """Keeps the last plate's meshes, so that those that did not move are not uploaded again."""

    def __init__(self) -> None:
        self._solids: dict[tuple[Placed, Mended], Mesh | Assembly] = {}
        self._mended: WeakKeyDictionary[ModelObject, dict[tuple[bool, bool], Mended]] = WeakKeyDictionary()
        self._suspects: WeakSet[ModelObject] = WeakSet()
        self._ahead: dict[tuple[Placed, Mended], toolkit.Spread[Any, Mesh | Assembly]] = {}

    def move_ahead(self, placed: Placed, mended: Mended) -> None:
        """Has another thread put a dragged part in its next place, while the last one is sliced."""
        self._ahead = {(placed, mended): toolkit.Spread(mended.solid.transformed, [placed.matrix], helpers=1)}

    def suspect(self, plate: tuple[Placed, ...]) -> None:
        """From now on, the shells of these models are examined, and turned where that is allowed."""
        self._suspects.update(placed.source for placed in plate)

    def assemble(self, plate: tuple[Placed, ...], fill_rule: str, cancel: CancelToken) -> Assembled:
        mended = tuple(self._mend(placed, fill_rule, cancel) for placed in plate)
        keys = list(zip(plate, mended, strict=True))
        # Those that have moved are let go first.
        self._solids = {key: self._solids[key] for key in keys if key in self._solids}
        self._solids = {key: self._solids.get(key) or self._moved(*key, cancel) for key in keys}
        solids = {key[0].part: self._solids[key] for key in keys}
        bodies = [solid for part, solid in solids.items() if not part.negative]
        negatives = [solid for part, solid in solids.items() if part.negative]
        if not bodies:
            raise InputError("There is nothing to slice: every model that is shown is negative.")
        boxes = {part.key: bounds_of(solid) for part, solid in solids.items()}
        whole = bodies[0] if len(plate) == 1 else Assembly(bodies, negatives)
        return Assembled(whole, mended, {part.key: solid for part, solid in solids.items()}, boxes)

    def _moved(self, placed: Placed, mended: Mended, cancel: CancelToken) -> Mesh | Assembly:
        cancel.raise_if_cancelled()
        begun = self._ahead.pop((placed, mended), None)
        return begun.finish()[0] if begun else mended.solid.transformed(placed.matrix)

    def _mend(self, placed: Placed, fill_rule: str, cancel: CancelToken) -> Mended:
        source, fills = placed.source, placed.part.fill_holes
        turns = source in self._suspects and placed.file.repaired and fill_rule == "nonzero"
        known = self._mended.setdefault(source, {})
        if (fills, turns) not in known:
            in_3mf = is_3mf(placed.file.model.path)
            new = mend(source.solid, fill_holes=fills, turn_shells=turns, is_3mf=in_3mf, cancel=cancel)
            # If nothing more was done, all that was made of the earlier one still holds.
            known[fills, turns] = next((old for old in known.values() if old.tally == new.tally), new)
        return known[fills, turns]


def separate_parts(plate: Sequence[Placed], whole: Mesh | Assembly) -> dict[str, Mesh | Assembly]:
    """By name. `whole` is the assembled plate. Objects that lie as their file has them count as one."""
    bodies = [placed for placed in plate if not placed.part.negative]
    if len(bodies) < 2 or isinstance(whole, Mesh):
        return {}
    together: dict[object, list[int]] = {}
    for number, placed in enumerate(bodies):
        key = placed.part.opening, placed.part.copy, *placed.matrix.round(6).ravel().tolist()
        together.setdefault(key if placed.part.object_name else number, []).append(number)
    return named_apart(
        (
            bodies[numbers[0]].part.name if len(numbers) == 1 else bodies[numbers[0]].part.file_name,
            Assembly(whole.bodies[number] for number in numbers),
        )
        for numbers in together.values()
    )


def named_apart(parts: Iterable[tuple[str, Mesh | Assembly]]) -> dict[str, Mesh | Assembly]:
    """Files from different folders may have one name."""
    seen: Counter[str] = Counter()
    named = {}
    for name, solid in parts:
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} #{seen[name]}"] = solid
    return named

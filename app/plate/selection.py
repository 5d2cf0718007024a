"""Several parts that are moved, turned, scaled or copied together, with the negatives that cut them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from app.plate import placing
from app.plate.part import Part, Placed
from app.plate.placing import Array
from app.plate.project import SavedProject
from gpu_pipeline import CancelToken, InputError, toolkit

Unit = tuple[Placed, ...]
"""Parts that keep their places against each other. Their own negatives are not listed, but go along."""
NewKey = Callable[[], int]


class Selection:
    """Each method gives the project after one change. Shifts and turns are upright.

    A negative of the plate goes along if it is selected with all the bodies that it meets. Otherwise each of
    those gets a copy of its own, so that no body changes its shape by being moved.
    """

    def __init__(
        self,
        project: SavedProject,
        keys: Collection[int],
        new_key: NewKey | None = None,
        *,
        keeps_touching: bool = True,
    ) -> None:
        """With `keeps_touching`, bodies whose boxes touch are one unit. Those of a group always are."""
        self._new_key, self.axis = new_key or project.key_counter(), project.plate_settings.axis
        self.project = project = project.settled()
        self.bed, keys = project.bed_height, set(keys)
        chosen = [project.with_file(part) for part in project.listed if part.key in keys]
        units = _joined(bodies_in(chosen), self.axis, keeps_touching)
        bodies = {placed.part.key for unit in units for placed in unit}
        for part in (part for part in project.listed if part.negative and part.owner not in bodies):
            met = set() if part.owner is not None or not bodies else set(project.bodies_met_by(part))
            cut = [unit for unit in units if any(placed.part.key in met for placed in unit)]
            if not cut:
                units += [(project.with_file(part),)] * (part.key in keys)
            elif met <= bodies and part.key in keys:
                whole = (*(placed for unit in cut for placed in unit), project.with_file(part))
                units = [*(unit for unit in units if unit not in cut), whole]
            else:
                self.project = handed_out(self.project, part, sorted(met), self._new_key)
        self.units: list[Unit] = units

    @cached_property
    def parts(self) -> list[Placed]:
        return [placed for unit in self.units for placed in unit]

    @cached_property
    def keys(self) -> frozenset[int]:
        return frozenset(placed.part.key for placed in self.parts)

    @cached_property
    def middle(self) -> Array:
        """The point about which they are turned and scaled."""
        return middle_of(self.parts, self.axis)

    @cached_property
    def feet(self) -> list[float]:
        """The height of each unit's lowest point."""
        return [self._foot_of(unit) for unit in self.units]

    @cached_property
    def _screens(self) -> Mapping[int, tuple[float, float]]:
        return self.project.with_fixed_screen().screens

    @property
    def height(self) -> float:
        """How far the lowest body is above the bed, or with no body the lowest negative."""
        of_bodies = [foot for foot, unit in zip(self.feet, self.units, strict=True) if bodies_in(unit)]
        return min(of_bodies or self.feet) - self.bed

    def shifted(self, shift: ArrayLike) -> SavedProject:
        """Sliding a body places the parts on the printer's screen, which from then on stays where it is."""
        project = self.with_units(self.shifted_unit(unit, shift) for unit in self.units)
        slides = np.asarray(shift)[:2].any() and bodies_in(self.parts)
        return replace(project, screens=self._screens) if slides else project

    def at_height(self, mm: float) -> SavedProject:
        """A height below zero sinks the bodies on purpose."""
        rise = (0, 0, mm - self.height)
        return self.with_units(self.shifted_unit(unit, rise, sinks=True) for unit in self.units)

    def each_at_height(self, mm: float) -> SavedProject:
        """As `at_height`, for each unit by itself."""
        return self.with_units(self.standing(unit, self.bed + mm, sinks=True) for unit in self.units)

    def turned(self, turn: Array) -> SavedProject:
        """By a 3×3 rotation. A unit that is tilted comes to rest; one that is only spun keeps its height."""
        units = (self.turned_unit(unit, turn, self.middle) for unit in self.units)
        is_spun = math.dist(turn[2], (0, 0, 1)) < 1e-9
        return self.with_units(units if is_spun else map(self.resting, units))

    def scaled(self, factor: float) -> SavedProject:
        return self._on_their_feet(lambda one: placing.scaled(one, one.part.scale * factor), factor)

    def stretched(self, own_axis: int, factor: float) -> SavedProject:
        """Each along an axis of its own, and about its own middle."""
        return self._on_their_feet(lambda one: placing.stretched(one, own_axis, factor), 1.0)

    def mirrored(self, plate_axis: int) -> SavedProject:
        signs = np.abs(placing.upright(self.axis)) @ np.where(np.arange(3) == plate_axis, -1, 1)
        return self._on_their_feet(lambda one: placing.mirrored(one, plate_axis), signs)

    def copied(self, shifts: Sequence[ArrayLike]) -> SavedProject:
        """With a copy of them all for each shift."""
        own = [self.project.with_file(part) for part in self.project.parts if part.owner in self.keys]
        copies, new_group = [], self.project.key_counter()
        for shift in shifts:
            keys, groups = defaultdict[int, int](self._new_key), defaultdict[int, int](new_group)
            for placed in (*self.parts, *own):
                part = placing.moved(placed, shift, self.axis).part
                group = None if part.group is None else groups[part.group]
                owner = keys[part.owner] if part.owner in self.keys else part.owner
                copies.append(replace(part, key=keys[part.key], group=group, owner=owner))
        project = self.project.with_new_parts(copies)
        if bodies_in(self.parts):
            return project
        new = {part.key for part in copies}
        return project.with_owners_for(part for part in project.parts if part.key in new)

    def with_units(self, units: Iterable[Unit]) -> SavedProject:
        return with_placed(self.project, *(placed.part for unit in units for placed in unit))

    def turned_unit(self, unit: Unit, turn: Array, about: Array) -> Unit:
        ways = [placing.middle_of(placed, self.axis) - about for placed in unit]
        return tuple(
            placing.moved(placing.turned(placed, turn, self.axis), turn @ way - way, self.axis)
            for placed, way in zip(unit, ways, strict=True)
        )

    def resting(self, unit: Unit) -> Unit:
        """On the bed, or as deep in it as it was sunk. Negatives alone stay where they cut."""
        if not (bodies := bodies_in(unit)):
            return unit
        return self.standing(unit, self.bed - max(placed.part.sink for placed in bodies))

    def _on_their_feet(self, change: Callable[[Placed], Placed], spread: float | Array) -> SavedProject:
        """`change` keeps a part's middle, whose way from the common middle is multiplied by `spread`."""

        def changed(placed: Placed) -> Placed:
            way = placing.middle_of(placed, self.axis) - self.middle
            return placing.moved(change(placed), way * spread - way, self.axis)

        units = [tuple(map(changed, unit)) for unit in self.units]
        return self.with_units(
            self.standing(unit, foot) if bodies_in(unit) else unit
            for unit, foot in zip(units, self.feet, strict=True)
        )

    def standing(self, unit: Unit, height: float, *, sinks: bool = False) -> Unit:
        return self.shifted_unit(unit, (0, 0, height - self._foot_of(unit)), sinks=sinks)

    def shifted_unit(self, unit: Unit, shift: ArrayLike, *, sinks: bool = False) -> Unit:
        """In a unit that is sunk or `sinks`, whatever ends below the bed is there on purpose."""
        moved = tuple(placing.moved(placed, shift, self.axis) for placed in unit)
        if not (sinks or any(placed.part.sink for placed in unit)):
            return moved
        return tuple(
            one if one.part.negative else placing.sunk_as_it_lies(one, self.bed, self.axis) for one in moved
        )

    def _foot_of(self, unit: Unit) -> float:
        bodies = bodies_in(unit)
        shown = [placed for placed in bodies if placed.part.visible]
        return min(placing.foot_of(placed, self.axis) for placed in shown or bodies or unit)


def require_keys(project: SavedProject, keys: Collection[int] | None) -> None:
    if unknown := set(keys or ()) - {part.key for part in project.parts}:
        raise InputError(f"The project has no part with the key {unknown.pop()!r}.")


def bodies_in(parts: Iterable[Placed]) -> list[Placed]:
    return [placed for placed in parts if not placed.part.negative]


def middle_of(parts: Sequence[Placed], axis: str) -> Array:
    """The mean of the bodies' middles, which a turn about it leaves in place."""
    middle: Array = np.mean([placing.middle_of(one, axis) for one in bodies_in(parts) or parts], axis=0)
    return middle


def with_placed(project: SavedProject, *parts: Part) -> SavedProject:
    """A negative of the plate that is new, or is moved by itself, goes to the body that it then cuts."""

    def pose(part: Part) -> object:
        return part.negative, project.with_file(part).matrix.tobytes()

    old, negatives = {part.key: part for part in project.parts}, [part for part in parts if part.negative]
    moved = [part for part in negatives if len(negatives) == len(parts) and pose(part) != pose(old[part.key])]
    return project.with_parts(*parts).with_owners_for(part for part in moved if part.owner is None)


def handed_out(project: SavedProject, negative: Part, owners: Sequence[int], new_key: NewKey) -> SavedProject:
    """The negative goes to the first of these bodies, and a copy of it to each other."""
    parts = (replace(part, owner=owners[0]) if part.key == negative.key else part for part in project.parts)
    copies = [replace(negative, key=new_key(), owner=owner) for owner in owners[1:]]
    return replace(project, parts=tuple(parts)).with_new_parts(copies)


def _joined(bodies: Sequence[Placed], axis: str, keeps_touching: bool) -> list[Unit]:
    firsts: dict[int, int] = {}
    links = [
        (number, firsts.setdefault(placed.part.group, number))
        for number, placed in enumerate(bodies)
        if placed.part.group is not None
    ]
    if keeps_touching and bodies[1:]:
        boxes = np.array([placing.box_of(placed, axis) for placed in bodies])
        links += zip(*placing.pairs_within(boxes, placing.TOUCHING_MM).T, strict=True)
    one, other = np.array(links, int).reshape(-1, 2).T
    units: dict[int, list[Placed]] = defaultdict(list)
    for root, placed in zip(toolkit.components(len(bodies), one, other, CancelToken()), bodies, strict=True):
        units[root].append(placed)
    return list(map(tuple, units.values()))

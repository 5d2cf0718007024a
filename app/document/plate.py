"""The shown parts in their places, as the one thing that is sliced."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from app.document.loaded_file import LoadedFile
from app.document.project import Part
from app.readers.project import ModelObject, bounds_of
from gpu_pipeline import Assembly, CancelToken, InputError, Mesh


@dataclass(frozen=True)
class Placed:
    part: Part
    file: LoadedFile

    @property
    def source(self) -> ModelObject:
        """The part as its file has it."""
        return self.file.objects[self.part.object_name]

    @cached_property
    def matrix(self) -> NDArray[np.float64]:
        return self.part.matrix(self.source.bounds.mean(axis=0))


class Assembler:
    """Keeps the last plate's meshes, so that those that did not move are not uploaded again."""

    def __init__(self) -> None:
        self._solids: dict[Placed, Mesh | Assembly] = {}

    def assemble(self, plate: tuple[Placed, ...], cancel: CancelToken) -> Mesh | Assembly:
        self._solids = {placed: self._solids[placed] for placed in plate if placed in self._solids}
        for placed in plate:
            cancel.raise_if_cancelled()
            if placed not in self._solids:
                self._solids[placed] = placed.source.solid.transformed(placed.matrix)
        bodies = [self._solids[placed] for placed in plate if not placed.part.negative]
        negatives = [self._solids[placed] for placed in plate if placed.part.negative]
        if not bodies:
            raise InputError("There is nothing to slice: every model that is shown is negative.")
        return bodies[0] if len(plate) == 1 else Assembly(bodies, negatives)

    def boxes(self) -> dict[int, NDArray[np.float64]]:
        """By part key: the bounds of each part of the last plate."""
        return {placed.part.key: bounds_of(solid) for placed, solid in self._solids.items()}

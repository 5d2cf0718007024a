"""A model file as it was when it was last read."""

from __future__ import annotations

import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from app.readers import Model, read_model
from gpu_pipeline import Assembly, CancelToken, Mesh, Progress
from resources.sample import sample_arrays

Stamp = tuple[int, ...] | None


def stamp_of(path: Path) -> Stamp:
    """Changes when the file does. None when it is gone."""
    try:
        status = path.stat()
    except OSError:
        return None
    # A copy put in the file's place may have kept its time, and a moved part keeps its size.
    return status.st_mtime_ns, status.st_size, status.st_ino


@dataclass(frozen=True, eq=False)
class LoadedFile:
    model: Model
    stamp: Stamp
    """From before the reading, so that a change during it is noticed."""
    repaired: bool
    load_ms: float

    @staticmethod
    def read(path: Path | None, repair: bool, progress: Progress, cancel: CancelToken) -> LoadedFile:
        """A path of None is the sample."""
        start = time.perf_counter()
        if path is None:
            stamp, model = None, Model(path=Path("sample"), solid=Mesh(*sample_arrays()))
        else:
            stamp, model = stamp_of(path), read_model(path, repair=repair, progress=progress, cancel=cancel)
        return LoadedFile(model, stamp, repair, 1000 * (time.perf_counter() - start))

    @cached_property
    def meshes(self) -> list[Mesh]:
        return list(Assembly([self.model.solid]).meshes())

    @cached_property
    def triangles(self) -> int:
        return sum(len(mesh.faces) for mesh in self.meshes)

    @cached_property
    def bounds(self) -> NDArray[np.float64]:
        return bounds_of(self.model.solid)


def bounds_of(solid: Mesh | Assembly) -> NDArray[np.float64]:
    corners = np.concatenate([mesh.bounds for mesh in Assembly([solid]).meshes()])
    return np.array([corners.min(axis=0), corners.max(axis=0)])

"""One mesh of several 3MF objects. Unlike a shell of an STL, one object is never a cavity in another."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpu_pipeline import Mesh, toolkit


class JoinedMesh(Mesh):
    """Object i has `faces[offsets[i]:offsets[i + 1]]`."""

    def __init__(self, vertices: ArrayLike, faces: ArrayLike, offsets: NDArray[np.int64]) -> None:
        super().__init__(vertices, faces)
        self.offsets = offsets

    @staticmethod
    def of(objects: list[Mesh]) -> Mesh:
        if len(objects) == 1:
            return objects[0]
        whole = Mesh.joined(objects)
        sizes = [np.diff(one.offsets) if isinstance(one, JoinedMesh) else [len(one.faces)] for one in objects]
        return JoinedMesh(whole.vertices, whole.faces, toolkit.offsets_of(np.concatenate(sizes)))

    def objects(self) -> Iterator[Mesh]:
        for start, stop in pairwise(self.offsets.tolist()):
            yield compacted(self.vertices, self.faces[start:stop])

    @cached_property
    def has_inverted_object(self) -> bool:
        """Found from the mesh, since in a slice an inverted object inside another looks like a cavity."""
        starts, sizes = self.offsets[:-1], np.diff(self.offsets)
        tips = self.vertices[self.faces[starts, 0]]
        cones = toolkit.cone_volumes(self.vertices, self.faces, tips, np.repeat(np.arange(len(sizes)), sizes))
        return bool((np.add.reduceat(cones, starts) < 0).any())

    def _blank(self) -> Mesh:
        blank = JoinedMesh.__new__(JoinedMesh)
        blank.offsets = self.offsets
        return blank


def compacted(vertices: NDArray[Any], faces: NDArray[Any]) -> Mesh:
    """A mesh of only the vertices that the faces use. It does not visit the others, which may be many."""
    used, renumbered = np.unique(faces, return_inverse=True)
    return Mesh(vertices[used], renumbered.reshape(-1, 3))

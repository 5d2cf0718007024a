"""Objects that place other objects, and how they become one solid."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from app.mending import JoinedMesh
from app.mending.faces import Array, RawMesh
from app.plate.model import is_3mf
from app.readers.input_file import InputFile
from app.readers.triangles import require_triangles_within, stacked
from gpu_pipeline import Assembly, InputError, Mesh, toolkit

MAX_DEPTH = 64
# An object with negative volumes is sliced by itself, which is slow. All others are joined into one mesh.
MAX_CARVED_OBJECTS = 10_000
_ROWS_PER_CHUNK = 1 << 14
_TOO_DEEP = f"Components are nested deeper than the limit of {MAX_DEPTH}."

Key = TypeVar("Key", bound=Hashable)


class Instances(NamedTuple):
    node: Node
    matrices: Array = np.eye(4)[None]
    """(n, 4, 4): one for each copy."""


@dataclass(eq=False)
class Node:
    """An object: its triangles and children, less its negatives. Its counts include every copy."""

    triangles: RawMesh | None = None
    children: list[Instances] = field(default_factory=list)
    negatives: list[Instances] = field(default_factory=list)
    name: str = ""

    def __post_init__(self) -> None:
        self.children = [child for child in self.children if child.node.triangle_count]
        self.negatives = [child for child in self.negatives if child.node.triangle_count]
        own = 0 if self.triangles is None else len(self.triangles.faces)
        parts = self.children + self.negatives
        self.triangle_count: int = own + sum(node.triangle_count * len(copies) for node, copies in parts)
        self.carved_count: int = bool(self.negatives) + sum(
            node.carved_count * len(copies) for node, copies in parts
        )


class Nodes(Generic[Key]):
    """Builds each of a file's objects once, and refuses those that contain themselves or nest too deep."""

    def __init__(self, build: Callable[[Key], Node]) -> None:
        self._build = build
        self._built: dict[Key, tuple[Node, int]] = {}
        # The objects being built, outermost first, with the levels found below each so far.
        self._open: dict[Key, int] = {}

    def __getitem__(self, key: Key) -> Node:
        if key in self._open:
            raise InputError("Components contain each other in a cycle, so the model has no end.")
        if key not in self._built and len(self._open) <= MAX_DEPTH:
            self._open[key] = 0
            self._built[key] = self._build(key), self._open.pop(key)
        if key not in self._built or len(self._open) + self._built[key][1] > MAX_DEPTH:
            raise InputError(_TOO_DEEP)
        node, levels = self._built[key]
        if self._open:
            parent = next(reversed(self._open))
            self._open[parent] = max(self._open[parent], levels + 1)
        return node


def build_solid(root: Node, repair: Callable[[RawMesh], RawMesh], file: InputFile) -> Mesh | Assembly | None:
    """Repairs and places all objects. None if nothing is material."""
    prepare(root, repair, file)
    return placed_solid(root, file)


def prepare(root: Node, repair: Callable[[RawMesh], RawMesh], file: InputFile) -> None:
    """Checks the limits, and repairs each object once, before it is copied."""
    require_triangles_within(root.triangle_count)
    toolkit.require_within(root.carved_count, MAX_CARVED_OBJECTS, "objects with negative volumes")
    for node in parents_first(root, into_carved=True):
        file.cancel.raise_if_cancelled()
        if node.triangles is not None:
            vertices, faces = node.triangles
            # Vertices that no face uses would be multiplied with each copy.
            node.triangles = repair(
                node.triangles.compacted() if len(vertices) > faces.size else node.triangles
            )


def placed_solid(root: Node, file: InputFile) -> Mesh | Assembly | None:
    """The solid of nodes that have been through `prepare`. None if nothing is material."""
    parts = _parts(root, file)
    if len(parts) > 1:
        return Assembly(parts)
    return parts[0] if parts else None


def footprint_box(placement: Instances, file: InputFile) -> Array:
    """(2, 2): the lowest and highest X and Y of the material, before repair. Infinite if it has none."""
    arriving: dict[Node, list[Array]] = defaultdict(list, {placement.node: [placement.matrices]})
    low, high = np.full(2, np.inf), np.full(2, -np.inf)
    for node in parents_first(placement.node, into_carved=True):
        file.cancel.raise_if_cancelled()
        if node not in arriving:
            continue
        matrices = stacked(arriving.pop(node))
        for child in node.children:
            arriving[child.node].append((matrices[:, None] @ child.matrices).reshape(-1, 4, 4))
        if node.triangles is not None and len(node.triangles.faces):
            points = matrices[:, :2, :3] @ node.triangles.compacted().vertices.T + matrices[:, :2, 3:]
            # These pass over what is not a number.
            low, high = (
                np.fmin(low, np.fmin.reduce(points, (0, 2))),
                np.fmax(high, np.fmax.reduce(points, (0, 2))),
            )
    return np.array([low, high])


def parents_first(root: Node, *, into_carved: bool) -> list[Node]:
    finished: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in finished:
            if into_carved or not node.negatives:
                for child in node.children + node.negatives:
                    visit(child.node)
            finished[node] = None

    visit(root)
    return list(reversed(finished))


def _parts(root: Node, file: InputFile) -> list[Mesh | Assembly]:
    """One mesh of all plain objects, and an assembly for each copy of an object with negatives."""
    arriving: dict[Node, list[Array]] = defaultdict(list, {root: [np.eye(4)[None]]})
    plain: list[tuple[RawMesh, Array]] = []
    carved: list[Mesh | Assembly] = []
    for node in parents_first(root, into_carved=False):
        file.cancel.raise_if_cancelled()
        matrices = stacked(arriving.pop(node))
        if not np.isfinite(matrices).all():
            raise InputError("An object's transform holds a number that is not finite.")
        if not (has_volume := np.linalg.det(matrices) != 0).all():
            file.leave_out("objects scaled to nothing")
            matrices = matrices[has_volume]
        if node.negatives:
            if bodies := _parts(Node(node.triangles, node.children), file):
                assembly = Assembly(bodies, _parts(Node(None, node.negatives), file))
                carved += map(assembly.transformed, matrices)
            continue
        if node.triangles is not None and len(node.triangles.faces) and len(matrices):
            plain.append((node.triangles, matrices))
        for child in node.children:
            arriving[child.node].append((matrices[:, None] @ child.matrices).reshape(-1, 4, 4))
    return [_joined(plain[::-1], file), *carved] if plain else carved


def _joined(placed: list[tuple[RawMesh, Array]], file: InputFile) -> Mesh:
    if len(placed) == 1 and len(placed[0][1]) == 1:
        return _alone(*placed[0])
    vertices = np.empty((sum(len(part.vertices) * len(copies) for part, copies in placed), 3))
    faces = np.empty((sum(len(part.faces) * len(copies) for part, copies in placed), 3), np.uint32)
    first_vertex = first_face = 0
    for part, matrices in placed:
        for copies in toolkit.chunks(len(matrices), max(1, _ROWS_PER_CHUNK // len(part.vertices))):
            file.cancel.raise_if_cancelled()
            count = copies.stop - copies.start
            moved = vertices[first_vertex:][: count * len(part.vertices)].reshape(count, -1, 3)
            toolkit.transform_points(part.vertices, matrices[copies], moved)
            indices = faces[first_face:][: count * len(part.faces)].reshape(count, -1, 3)
            firsts = first_vertex + len(part.vertices) * np.arange(count, dtype=np.uint32)
            np.add(part.faces, firsts[:, None, None], out=indices, casting="unsafe")
            mirrored = np.linalg.det(matrices[copies]) < 0
            indices[mirrored] = indices[mirrored][:, :, ::-1]
            first_vertex += count * len(part.vertices)
            first_face += count * len(part.faces)
    if not is_3mf(file.path):
        return Mesh(vertices, faces)
    sizes = np.repeat([len(part.faces) for part, _ in placed], [len(copies) for _, copies in placed])
    return JoinedMesh(vertices, faces, toolkit.offsets_of(sizes))


def _alone(part: RawMesh, matrices: Array) -> Mesh:
    """The only copy of the only object keeps its indices, which saves writing them again."""
    if np.array_equal(matrices[0], np.eye(4)):
        return Mesh(*part)
    vertices = toolkit.transform_points(part.vertices, matrices[0])
    return Mesh(vertices, part.faces[:, ::-1] if np.linalg.det(matrices[0]) < 0 else part.faces)

"""The meshes that are timed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from manifold3d import CrossSection
from numpy.typing import NDArray

Arrays = tuple[NDArray[np.float64], NDArray[np.int64]]


@dataclass(frozen=True, eq=False)
class Workload:
    name: str
    vertices: NDArray[np.float64]
    faces: NDArray[np.int64]
    layer_height: float


def benchy(path: Path) -> Workload:
    mesh = trimesh.load_mesh(path, process=False)
    return Workload("benchy", np.array(mesh.vertices), np.array(mesh.faces), 0.05)


def plate(path: Path) -> Workload:
    """Sixteen Benchies, each turned a little further than the last."""
    one = benchy(path)
    centred = one.vertices - (one.vertices.min(axis=0) + one.vertices.max(axis=0)) / 2
    copies = []
    for number in range(16):
        cos, sin = np.cos(np.radians(23 * number)), np.sin(np.radians(23 * number))
        turned = centred @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        copies.append((turned + np.array([70 * (number % 4), 70 * (number // 4), 0]), one.faces))
    return Workload("plate", *_joined(copies), 0.1)


def with_holes(workload: Workload, count: int) -> Workload:
    """Without so many triangles, chosen at random."""
    removed = np.random.default_rng(0).choice(len(workload.faces), count, replace=False)
    return replace(workload, faces=np.delete(workload.faces, removed, axis=0))


def lattice() -> Workload:
    """Overlapping twelve-sided struts along the body diagonals of 12 × 12 × 12 cubes of 5 mm."""
    diagonals = [[(x, y, 0), (5 - x, 5 - y, 5)] for x, y in product((0, 5), repeat=2)]
    cell = [trimesh.creation.cylinder(0.6, segment=diagonal, sections=12) for diagonal in diagonals]
    corners = 5 * np.array(list(product(range(12), repeat=3)))
    struts = ((strut.vertices + corner, strut.faces) for corner in corners for strut in cell)
    return Workload("lattice", *_joined(struts), 0.1)


def in_a_row(workload: Workload, copies: int) -> Workload:
    step = np.ptp(workload.vertices, axis=0) * [1.1, 0, 0]
    vertices, faces = _joined((workload.vertices + step * number, workload.faces) for number in range(copies))
    return replace(workload, name=f"{copies} × {workload.name}", vertices=vertices, faces=faces)


def huge_circle(segments: int) -> Workload:
    return _walls(f"circle of {segments:,} segments", _circle(100, segments // 2)[None])


def islands(count: int) -> Workload:
    side = round(count**0.5 + 0.5)
    centres = (
        np.random.default_rng(1).uniform(0, 0.2, (count, 2)) + np.c_[np.divmod(np.arange(count), side)] * 0.6
    )
    return _walls(f"{count:,} islands", _circle(0.15, 4) + centres[:, None])


def far_apart(segments: int) -> Workload:
    """Two finely rippled 10 mm parts, a metre from each other."""
    ring = _circle(5, segments // 4)
    ring *= 1 + 0.1 * np.sin(40 * np.arctan2(*ring.T))[:, None]
    return _walls(
        f"two parts a metre apart, {segments:,} segments", np.array([ring, ring + np.array([1000, 0])])
    )


def slivers(count: int) -> Workload:
    sliver = np.array([(0, 0), (0.01, 0), (200.01, 200), (200, 200)])
    return _walls(f"{count:,} diagonal slivers", sliver + np.arange(count)[:, None, None] * [0.02, 0])


def perforated() -> Workload:
    """Four layers of a sheet with 6,000 holes of 1 mm, and webs of 0.3 mm between them."""
    centres = 1.15 + 1.3 * np.argwhere(np.ones((100, 60)))
    outline = np.array([(0.0, 0), (131, 0), (131, 79), (0, 79)])
    mesh = CrossSection([outline, *(_circle(0.5, 24)[::-1] + centres[:, None])]).extrude(0.8).to_mesh64()
    return Workload("perforated", np.array(mesh.vert_properties), mesh.tri_verts.astype(np.int64), 0.2)


def _circle(radius: float, sides: int) -> NDArray[np.float64]:
    angles = np.arange(sides) * 2 * np.pi / sides
    return np.c_[np.cos(angles), np.sin(angles)] * radius


def _walls(name: str, loops: NDArray[Any]) -> Workload:
    """A prism for each loop, four layers high, and capped by fans around the middle."""
    count, sides, _ = loops.shape
    rims = np.concatenate([loops, loops.mean(axis=1, keepdims=True)], axis=1)
    vertices = np.concatenate(
        [np.pad(rims, ((0, 0), (0, 0), (0, 1)), constant_values=z) for z in (0, 0.8)], axis=1
    )
    here = np.arange(sides)
    after = (np.arange(sides) + 1) % sides
    middle = np.full(sides, sides)
    up = sides + 1
    faces = np.r_[
        np.c_[here, after, after + up],
        np.c_[here, after + up, here + up],
        np.c_[middle, after, here],
        np.c_[middle, here, after] + up,
    ]
    all_faces = faces + 2 * up * np.arange(count)[:, None, None]
    return Workload(name, vertices.reshape(-1, 3), all_faces.reshape(-1, 3), 0.2)


def _joined(parts: Iterable[Arrays]) -> Arrays:
    vertices, faces = zip(*parts, strict=True)
    firsts = np.cumsum([0, *map(len, vertices)])
    return np.concatenate(vertices), np.concatenate(
        [one + first for one, first in zip(faces, firsts, strict=False)]
    )

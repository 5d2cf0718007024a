"""The supports that a slice can be asked for, and the account of those that it made."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from manifold3d import CrossSection
from numpy.typing import NDArray

from gpu_pipeline.geometry.struts import Struts, strut_triangles
from gpu_pipeline.model.drains import Point, checked_point, checked_rows
from gpu_pipeline.model.errors import InputError
from gpu_pipeline.model.mesh import Mesh
from gpu_pipeline.model.requirements import is_row, require_choice, require_finite, require_positive

RAFT_THICKNESS = 1.0
LEAST_TIP, GREATEST_TIP = 0.1, 2.0
"""Diameters, in millimetres."""
TIP_ACTIONS = ("add", "remove", "plan")
ROLES = ("tip", "branch", "pillar", "foot", "brace", "plug")
"""What a strut is, by its code in `SupportTree.roles`."""


class Strength(NamedTuple):
    """In millimetres."""

    tip: float
    """The diameter where a tip meets the part."""
    pillar: float
    reach: float
    """How far new material may lie from firm material."""


STRENGTHS = {
    "light": Strength(0.3, 0.8, 3.0),
    "medium": Strength(0.4, 1.0, 2.0),
    "heavy": Strength(0.5, 1.2, 1.5),
}
USUAL_REACH = 3.0
"""The reach, in millimetres, of a part with no supports."""


def reach_of(strength: str) -> float:
    return STRENGTHS[strength].reach if strength in STRENGTHS else USUAL_REACH


class Tip(NamedTuple):
    """The point is on the model's surface, in the mesh's coordinates. The diameter is in millimetres."""

    point: Point
    diameter: float = STRENGTHS["medium"].tip
    action: str = "add"
    """add, remove or plan.

    The first two edit the automatic supports, and leave the rest of them as they are: add replaces any
    automatic tip close by, and remove only takes that away. With plan, the tip comes first, and automatic
    ones go only where such tips do not suffice.
    """


class PlacedTip(NamedTuple):
    point: Point
    """In the coordinates of the layers."""
    diameter: float
    position: int | None
    """Its index in the setting `tips`. None for an automatic one."""
    is_permanent: bool
    """Whether it is in the hollowing's cavity, from which it cannot be removed."""


class Unsupportable(NamedTuple):
    """A place that needs a tip, or was given one, and has none."""

    point: Point
    """In the coordinates of the layers."""
    area: float
    """The mm² that need it."""
    reason: str
    """A sentence."""
    position: int | None = None
    """The index in the setting `tips` of the one that was asked for there."""


class RaftLayer(NamedTuple):
    bottom: float
    top: float
    rings: tuple[NDArray[np.float64], ...]


@dataclass(frozen=True, eq=False)
class SupportTree:
    """The supports of bodies that stand together, in the coordinates of the layers."""

    bounds: NDArray[np.float64]
    """(2, 3): the box of those bodies."""
    tips: tuple[PlacedTip, ...]
    struts: Struts
    """(n, 2, 4): x, y, z and radius of the lower and the upper end. Every level section is a circle."""
    roles: NDArray[np.uint8]
    raft: tuple[RaftLayer, ...]

    def meshes(self) -> list[Mesh]:
        """The struts and the raft, as closed shells that overlap. Empty if there are none."""
        parts = [strut_triangles(self.struts)] if len(self.struts) else []
        for bottom, top, rings in self.raft:
            slab = CrossSection(list(rings)).extrude(top - bottom).translate((0, 0, bottom))
            made = slab.to_mesh64()
            parts.append((np.asarray(made.vert_properties), np.asarray(made.tri_verts, np.int64)))
        return [Mesh(*part) for part in parts if len(part[1])]


@dataclass(frozen=True, eq=False)
class Supports:
    trees: tuple[SupportTree, ...]
    volume: float
    """The mm³ that the struts add, above the raft."""
    raft_volume: float
    elevation: float
    """The height of the parts above the raft, or above the plate if there is none. It is whole layers."""
    unsupportable: tuple[Unsupportable, ...]

    @property
    def tips(self) -> tuple[PlacedTip, ...]:
        return tuple(tip for tree in self.trees for tip in tree.tips)

    @property
    def permanent_tips(self) -> int:
        return sum(tip.is_permanent for tip in self.tips)


class _CheckedTips(tuple[Tip, ...]):
    """Tips that need no second check. A drag copies its settings and its parts for every step."""


def checked_tips(tips: Sequence[Any]) -> tuple[Tip, ...]:
    if isinstance(tips, _CheckedTips):
        return tips
    given = [Tip(*row) for row in checked_rows(tips, "tips", "(point[, diameter[, action]])", (1, 2, 3))]
    for _, diameter, action in given:
        require_choice("action of a tip", action, TIP_ACTIONS)
        require_positive("diameter of a tip", diameter)
        if not LEAST_TIP <= diameter <= GREATEST_TIP:
            raise InputError(f"A tip must be {LEAST_TIP:g} to {GREATEST_TIP:g} mm wide, not {diameter:g} mm.")
    return _CheckedTips(Tip(checked_point("point of a tip", one[0]), float(one[1]), one[2]) for one in given)


def checked_faces(meshes: Sequence[Any]) -> tuple[Mesh, ...]:
    if not isinstance(meshes, Collection) or not all(isinstance(one, Mesh) for one in meshes):
        raise InputError("The faces to keep free must be a list of meshes.")
    return tuple(meshes)


def checked_area(area: Any) -> tuple[tuple[float, float], tuple[float, float]]:
    if not (is_row(area, 2) and all(is_row(corner, 2) for corner in area)):
        raise InputError(f"The support area must be two corners of two numbers each, not {area!r}.")
    (left, front), (right, back) = area
    for value in (left, front, right, back):
        require_finite("support area", value)
    return (float(left), float(front)), (float(right), float(back))
